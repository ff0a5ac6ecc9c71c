# Rails are immune only while a job sits under one leaf per rail.
#
#   fabricsim sweep scenarios/examples/rail-vs-tor-128.yaml -o results/rail-vs-tor-128
#
# 128 servers make four groups of rail leaves. Packed, the job fills one group and never reaches
# a spine. Placed at random, as on a busy cluster, it spans all four and meets ECMP like any other.
fabric:
  wiring: rail
  servers: 128
  oversubscription: "2:1"
routing: ecmp
jobs:
  - name: train
    group: same-rank
    size: 32MiB
    servers: 32
    placement: random
    rank_order: shuffled
sweep:
  vary:
    fabric.wiring: [rail, tor]
    jobs.0.placement: [packed, random]
    fabric.oversubscription: ["1:1", "2:1"]
  seeds: 5
