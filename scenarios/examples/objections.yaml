# Does shuffled ToR's penalty go away with congestion control, or with better routing?
#
#   fabricsim sweep scenarios/examples/objections.yaml -o results/objections
#   fabricsim run scenarios/examples/objections.yaml --set profile=infiniband
#
# The summary of a run counts marks and rate cuts. Where they are zero, the scheme never acted.
fabric: {wiring: tor, servers: 32}
jobs:
  - {name: train, group: same-rank, size: 16MiB, rank_order: shuffled}
sweep:
  vary:
    fabric.oversubscription: ["1:1", "2:1"]
    routing: [ecmp, adaptive, spray]
    transport.congestion_control: [none, dcqcn, hpcc, nscc]
