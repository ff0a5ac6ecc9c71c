# A job on two planes runs through a spine's failure, a slow cable and the loss of a leaf.
#
#   fabricsim run scenarios/examples/failures.yaml -o failures.h5
#   fabricsim export failures.h5 --table steps
fabric: {wiring: tor, servers: 8, gpus_per_server: 4, leaf_downlinks: 8, planes: 2, link: {rate: 200Gbps}}
routing: spray
jobs:
  - {name: train, group: same-rank, size: 16MiB, steps: 8, compute: 300us, rank_order: shuffled}
failures:
  - {at: 1.5ms, spine: 3, repair_at: 2.5ms}
  - {at: 3ms, link: [leaf0, spine1], rate: 50Gbps, repair_at: 4.5ms}
  - {at: 6ms, leaf: 2, plane: 1}
