# Broadcom Tomahawk 5 with 400G ports, as SONiC configures it (sonic-buildimage).
kind: switch
network: roce
switch:
  buffer: 195538852B    # a shared pool of 166,115,492 B and the headroom pool
  latency: 700ns        # as reported; no data sheet confirms it
  pfc:
    alpha: 1
    resume_offset: 3556B
    reserve: 18796B
    headroom: 612140B   # one value for 5 m to 150 m
    headroom_pool: 29423360B
  ecn: {kmin: 128KiB, kmax: 256KiB, pmax: 5%, for_rate: 400Gbps}
