# 24,576 GPUs on radix-64 switches: 24 non-blocking pods of 1,024 under super-spines.
#
#   fabricsim topo scenarios/examples/three-tier-24k.yaml
#   fabricsim run scenarios/examples/three-tier-24k.yaml
#
# Ratios multiply along a path. For 3:1 at the leaves and 2:1 at the spines, so 6:1 end to end:
#   --set fabric.leaf_downlinks=48 --set fabric.oversubscription=3
#   --set fabric.pod_oversubscription=2
fabric:
  wiring: rail
  servers: 3072
  leaf_downlinks: 32
  leaves_per_pod: 32
  pod_oversubscription: "1:1"
  switch_ports: 64          # so 512 super-spines, each with two links to every pod
jobs:
  - {name: train, group: same-rank, size: 4MiB, servers: 64, placement: random}
