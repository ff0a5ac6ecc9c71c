# A server of 8 A100s, each with a 200 Gb/s NIC. Figures that name NCCL are from its graph/tuning.cc.
kind: server
fabric:
  gpus_per_server: 8
  link: {rate: 200Gbps}
  pxn: nccl
  scale_up:
    rate: 234.9GB/s   # a ring's busbw (stas00/ml-engineering)
    latency: 0.6us    # NCCL's hop for LL, which is one store
nccl:
  # NCCL's hops, less the links' share of them. The network's share is 2us: two links, one switch.
  launch_latency: 8.4us
  slice_latency: 2.8us    # 3.4us over NVLink
  proxy_latency: 9.2us    # 14us over the network
  ll128: {launch_latency: 14us, slice_latency: 1.3us, proxy_latency: 5.2us}   # 1.9us and 8.5us
  ll:
    launch_latency: 6.6us
    slice_latency: 0us    # 0.6us
    proxy_latency: 3us    # 5us
    channel_rate: 3.65GB/s   # NCCL's ceiling for LL, 87.7 GB/s, over 24 channels
  channel_rate: 20GB/s   # NCCL's ceiling per channel
  cross_nic: true   # NCCL's default
