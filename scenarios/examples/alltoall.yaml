# Traffic that rails shelter only with NCCL's help. In an all-to-all, seven eighths of a NIC's bytes
# are for other rails. PXN takes them over NVLink to the right rail first, so they stay under the
# leaves. Without it they cross the spines, and rail wiring pays for 2:1 as ToR does.
#
#   fabricsim sweep scenarios/examples/alltoall.yaml -o results/alltoall
#   fabricsim run scenarios/examples/alltoall.yaml --set fabric.pxn=false
#
# PXN helps only while a rail fits under one leaf. With leaf_downlinks: 8, rail pays again.
fabric: {wiring: rail, servers: 32, oversubscription: "2:1"}
jobs:
  - {name: shuffle, collective: alltoall, size: 16MiB}
sweep:
  vary: {fabric.wiring: [rail, rail-only, tor], fabric.oversubscription: [1, 2]}
  seeds: 3
