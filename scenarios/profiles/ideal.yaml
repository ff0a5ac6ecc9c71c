# No real server, for checks against formulas: its GPUs copy in no time, and a NIC has a slice at
# once. NCCL's launch and slice latencies remain.
kind: server
fabric:
  scale_up: {rate: 367GB/s, latency: 1us}
nccl:
  launch_latency: 8.4us
  slice_latency: 2.4us    # with the link's 1us, NCCL's 3.4us a hop
  proxy_latency: 0us
