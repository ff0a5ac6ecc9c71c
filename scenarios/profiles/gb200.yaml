# A GB200 NVL72 rack: 18 servers of 4 GPUs in one NVLink domain, each GPU with a 400 Gb/s NIC.
# Figures that name NCCL are from its graph/tuning.cc and graph/topo.h.
kind: server
fabric:
  gpus_per_server: 4
  link: {rate: 400Gbps}
  pxn: nccl
  scale_up:
    servers: 18
    rate: 721.8GB/s   # NCCL's 18 links of 40.1 GB/s
    latency: 0.6us    # NCCL's hop for LL, which is one store
    reduction: 0.74   # NCCL's NVLS efficiency; too high for a whole rack (docs/model/validation.md)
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
    channel_rate: 7.42GB/s   # NCCL's ceiling for LL, 282 GB/s, over 38 channels
  channel_rate: 40GB/s   # NCCL's ceiling per channel
  cross_nic: true   # NCCL's default
