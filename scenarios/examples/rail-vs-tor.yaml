# What do wiring, oversubscription, rank order and routing do to AllReduce time?
#
#   fabricsim sweep scenarios/examples/rail-vs-tor.yaml -o results/rail-vs-tor
#
# At each ratio, both wirings have the same switches, links, bytes and seeds. Static routing
# spreads queue pairs evenly, so it shows the cost of the ratio alone; ECMP adds that of the hash.
fabric:
  wiring: rail
  servers: 32
  gpus_per_server: 8
  leaf_downlinks: 32        # rail: 32 servers to a leaf. ToR: 4.
  oversubscription: "1:1"
  link: {rate: 400Gbps, latency: 1us}
routing: static
jobs:
  - name: train
    collective: allreduce
    group: same-rank        # data parallelism across servers: one group per GPU position
    size: 32MiB
    rank_order: topology
sweep:
  vary:
    fabric.wiring: [rail, tor]
    fabric.oversubscription: ["1:1", "2:1"]
    jobs.0.rank_order: [topology, shuffled]
    routing: [static, ecmp]
  seeds: 5
