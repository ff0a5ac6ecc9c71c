#
kind: server
fabric:
  gpus_per_server: 4
  link: {rate: 800Gbps}
  pxn: nccl
  scale_up:
    servers: 18
    rate: 668GB/s
    reduction: 0.8
    latency: 0.6us    # NCCL's hop for LL, which is one store
nccl:
  architecture: blackwell
  cpu: arm
  cross_nic: true   # NCCL's default
  channel_rate: 40GB/s
  nvls_rate: 20.4GB/s
  # NCCL's hops, less the links' share of them. The network's share is 2us: two links, one switch.
  launch_latency: 8.4us
  slice_latency: 2.8us    # 3.4us over NVLink
  proxy_latency: 9.2us    # 14us over the network
  post_time: 6.97us
  ll128:
    launch_latency: 14us
    slice_latency: 1.3us    # 1.9us
    proxy_latency: 5.2us    # 8.5us
    post_time: 6.97us
  ll:
    launch_latency: 6.6us
    slice_latency: 0us
    proxy_latency: 3us
    post_time: 1us
    channel_rate: 7.42GB/s
