# A server of 8 A100s, each with a 200 Gb/s NIC.
# Figures that name NCCL are from its src/graph/. docs/model/validation.md names the curve on which
# each of the others is calibrated.
kind: server
fabric:
  gpus_per_server: 8
  link: {rate: 200Gbps}
  pxn: nccl
  scale_up:
    rate: 234.9GB/s    # a ring's busbw (stas00/ml-engineering)
    latency: 0.6us    # NCCL's hop for LL, which is one store
nccl:
  architecture: ampere
  cpu: amd
  cross_nic: true    # NCCL's default
  channel_rate: 20GB/s    # NCCL's ceiling per channel
  forward_rate: 12.5GB/s    # calibrated
  launch_latency: 8.4us    # NCCL's, as are the other two
  # NCCL's hops, less the links' share of them. The network's share is 2us: two links, one switch.
  slice_latency: 2.8us    # 3.4us over NVLink
  proxy_latency: 9.2us    # 14us over the network
  post_time: 6us    # NCCL's time for an AMD CPU in each step
  ll128:
    launch_latency: 14us
    slice_latency: 1.3us    # 1.9us
    proxy_latency: 5.2us    # 8.5us
    post_time: 4.5us    # calibrated
  ll:
    launch_latency: 6.6us
    slice_latency: 0us    # 0.6us
    proxy_latency: 8us    # calibrated
    post_time: 2us    # NCCL's time for an AMD CPU in each step
    channel_rate: 7GB/s    # calibrated
