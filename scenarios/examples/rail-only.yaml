# Rail leaves and no spine. Traffic between rails first crosses NVLink to the GPU on the right
# rail (NCCL's PXN), so 32 servers need 8 switches instead of 40.
#
#   fabricsim topo scenarios/examples/rail-only.yaml
#   fabricsim run scenarios/examples/rail-only.yaml
#
# With more servers than a leaf has downlinks, each rail needs spines of its own:
#   --set fabric.servers=64 --set fabric.rail_spines=true
fabric:
  wiring: rail-only
  servers: 32
jobs:
  - {name: train, group: same-rank, size: 16MiB}
flows:
  - {src: 0, dst: 13, size: 16MiB}   # from rail 0 to rail 5: it leaves by NIC 5
