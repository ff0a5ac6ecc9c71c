# A GB200 NVL72 rack: 18 servers of 4 GPUs in one NVLink domain, each GPU with a 400 Gb/s NIC.
# Figures that name NCCL are from its src/graph/. docs/model/validation.md names the curve on which
# each of the others is calibrated.
kind: server
fabric:
  gpus_per_server: 4
  link: {rate: 400Gbps}
  pxn: nccl
  scale_up:
    servers: 18
    rate: 660GB/s    # calibrated
    reduction: 0.82    # calibrated
    latency: 0.6us    # NCCL's hop for LL, which is one store
nccl:
  architecture: blackwell
  cpu: arm
  cross_nic: true    # NCCL's default
  channel_rate: 40GB/s    # NCCL's ceiling per channel
  nvls_rate: 22.6GB/s    # calibrated
  nvls_latency: 0.8us    # calibrated
  nvls_head_rate: 2.8GB/s    # calibrated
  launch_latency: 16.8us    # calibrated: all three are 8.4us above NCCL's
  # NCCL's hops, less the links' share of them. The network's share is 2us: two links, one switch.
  slice_latency: 2.8us    # 3.4us over NVLink
  proxy_latency: 9.2us    # 14us over the network
  post_time: 4us    # calibrated
  ll128:
    launch_latency: 22.4us
    slice_latency: 1.3us    # 1.9us
    proxy_latency: 5.2us    # 8.5us
    post_time: 4us
  ll:
    launch_latency: 15us
    slice_latency: 0us    # 0.6us
    proxy_latency: 3us    # 5us
    post_time: 1us    # NCCL's time for the CPU in each step
    channel_rate: 7.42GB/s    # NCCL's ceiling for LL, 282 GB/s, over 38 channels
