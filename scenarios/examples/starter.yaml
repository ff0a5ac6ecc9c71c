# A scenario to start from: AllReduce on 64 GPUs. `fabricsim keys` lists every key.
#
#   fabricsim topo scenarios/examples/starter.yaml                    # what it takes to build
#   fabricsim run scenarios/examples/starter.yaml -o run.h5
#   fabricsim explain run.h5                                          # why it took so long
#   fabricsim sweep scenarios/examples/starter.yaml -o results/first  # each point under `sweep`
#   fabricsim report results/first -o first.html
profile: roce               # or infiniband; or a list with a switch and a GPU: [tomahawk5, h100]
fabric:
  wiring: tor               # tor: a server's NICs share a leaf. rail: GPUs of one position do.
  servers: 8
  gpus_per_server: 8        # each with a NIC of its own
  leaf_downlinks: 8
  oversubscription: "2:1"   # a leaf's downlinks to its uplinks
  link: {rate: 400Gbps, latency: 1us}
routing: ecmp               # or static, flowlet, adaptive, spray
transport:
  congestion_control: none  # or dcqcn, hpcc, nscc
jobs:
  - name: train
    collective: allreduce   # or allgather, reducescatter, alltoall, broadcast
    group: same-rank        # a ring for each GPU position; `all` is one ring of every GPU
    size: 16MiB             # of each group, as nccl-tests counts it
    steps: 2
    compute: 1ms            # before each step's collective
sweep:                      # `run` ignores this
  vary:
    fabric.wiring: [rail, tor]
    fabric.oversubscription: ["1:1", "2:1"]
  seeds: 3
