# NVIDIA Quantum-2. Its buffer's size is not public, so this is 64 ports x 8 lanes x the 128 KiB
# that InfiniBand's credits can advertise.
kind: switch
network: infiniband
switch:
  buffer: 64MiB
  latency: 240ns        # the middle of the reported 150 to 330 ns; no data sheet confirms it
