# A server of 8 H800s, each with a 400 Gb/s NIC. An H800 is an H100 with 8 NVLinks in place of 18.
# Figures that name NCCL are from its src/graph/. docs/model/validation.md names the curve on which
# each of the others is calibrated.
kind: server
fabric:
  gpus_per_server: 8
  link: {rate: 400Gbps}
  pxn: nccl
  scale_up:
    rate: 163GB/s    # 8/18 of the H100's
    reduction: 0.85    # NCCL's NVLS efficiency
    latency: 0.6us    # NCCL's hop for LL, which is one store
nccl:
  architecture: hopper
  cpu: intel
  cross_nic: true    # NCCL's default
  channel_rate: 36.7GB/s    # NCCL's ceiling per channel
  forward_rate: 23.4GB/s    # calibrated
  nvls_head_rate: 2.3GB/s    # calibrated
  launch_latency: 8.4us    # NCCL's, as are the other two
  # NCCL's hops, less the links' share of them. The network's share is 2us: two links, one switch.
  slice_latency: 2.8us    # 3.4us over NVLink
  proxy_latency: 9.2us    # 14us over the network
  post_time: 6.97us    # calibrated
  ll128:
    launch_latency: 14us
    slice_latency: 1.3us    # 1.9us
    proxy_latency: 5.2us    # 8.5us
    post_time: 6.97us
  ll:
    launch_latency: 6.6us
    slice_latency: 0us    # 0.6us
    proxy_latency: 3us    # 5us
    post_time: 1us    # NCCL's time for the CPU in each step
    channel_rate: 7.05GB/s    # NCCL's ceiling for LL, 141 GB/s, over 20 channels
