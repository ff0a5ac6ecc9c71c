# Each tier has its own rate and length: 48 x 100G down and 4 x 400G up is 3:1. NIC cables follow
# the wiring: copper within the rack for ToR, optics along the row for rails.
#
#   fabricsim topo scenarios/examples/mixed-links.yaml
#   fabricsim sweep scenarios/examples/mixed-links.yaml -o results/mixed-links
fabric:
  wiring: tor
  servers: 48
  leaf_downlinks: 48
  leaf_uplinks: 4
  link: {rate: 100Gbps}
  nic_cables: {tor: 2m, rail: 30m}
  uplink: {rate: 400Gbps, length: 100m}
switch:
  latency: 600ns            # a length counts only the cable, so the pipeline is given here
jobs:
  - {name: train, group: same-rank, size: 4MiB, rank_order: shuffled}
sweep:
  vary: {fabric.wiring: [rail, tor]}
  seeds: 3
