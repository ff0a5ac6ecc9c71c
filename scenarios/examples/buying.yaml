# Rail, rail-only or ToR for 1,024 H100s, and at which ratio? The manual's tutorial goes through it.
#
#   fabricsim sweep scenarios/examples/buying.yaml -o results/buying
#
# The model is cut down to one layer, since every layer makes the same traffic.
profile: h100
fabric: {servers: 128, switch_ports: 128, leaf_downlinks: 64}
jobs:
  - {name: dense, model: {layers: 1, hidden: 4096, sequence: 4096}, parallel: {tensor: 8}, teraflops: 400}
sweep:
  vary:
    fabric.wiring: [rail, rail, rail-only, tor, tor]
    fabric.oversubscription: [1, 2, 1, 1, 2]
    fabric.leaf_downlinks: [64, 64, 128, 64, 64]
  together: [fabric.wiring, fabric.oversubscription, fabric.leaf_downlinks]
  seeds: 3
