# Two racks, each one NVLink domain of 18 trays x 4 GPUs. A ring crosses the network only to get
# from rack to rack, and its channels share that work among the racks' NICs.
#
#   fabricsim run scenarios/examples/scale-up-72.yaml
fabric:
  servers: 36
  gpus_per_server: 4
  leaf_downlinks: 18
  scale_up: {servers: 18, rate: 835GB/s}   # the AllReduce busbw of one GB200 NVL72
jobs:
  - {name: train, group: all, algorithm: ring, size: 1GiB}
