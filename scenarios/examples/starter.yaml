# A scenario to start from: AllReduce on 64 GPUs. `fabricsim keys` lists every key.
#
#   fabricsim topo scenarios/examples/starter.yaml                    # what it takes to build
#   fabricsim run scenarios/examples/starter.yaml -o run.h5
#   fabricsim explain run.h5                                          # why it took so long
#   fabricsim sweep scenarios/examples/starter.yaml -o results/first  # each point under `sweep`
#   fabricsim report results/first -o first.html
profile: [roce, h100]       # a network (or infiniband), a server, and if you like a switch: tomahawk5
fabric:
  wiring: tor               # tor: a server's NICs share a leaf. rail: GPUs of one position do.
  servers: 8
  leaf_downlinks: 8
  oversubscription: "2:1"   # the fullest leaf's downlinks to its uplinks
# The profiles set the keys below. One that you set here holds whatever the profile.
#  gpus_per_server: 8       # each with a NIC of its own
#  link: {rate: 400Gbps, latency: 1us}
#routing: ecmp              # or static, destination, flowlet, adaptive, spray
#transport:
#  congestion_control: none # or dcqcn, hpcc, nscc
jobs:
  - name: train
    collective: allreduce   # or allgather, reducescatter, alltoall, broadcast
    group: same-rank        # a group for each GPU position; `all` is one group of every GPU
    size: 16MiB             # of each group, as nccl-tests counts it
    steps: 2
    compute: 1ms            # before each step's collective
sweep:                      # `run` ignores this
  vary:
    fabric.wiring: [rail, tor]
    fabric.oversubscription: ["1:1", "2:1"]
  seeds: 3
