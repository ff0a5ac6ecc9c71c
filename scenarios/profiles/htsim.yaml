# htsim's lossless RoCE model (htsim_roce with -queue_type lossless_input), for comparison with it.
kind: network
fabric:
  link: {rate: 400Gbps, latency: 1us}
transport:
  mtu: 4096
  header: 64B
  framing: 0B
  ack: 64B
  ack_every: 1
switch:
  flow_control: pfc
  buffer: 1TiB    # htsim has no limit
  latency: 0ns
  release: end
  ack_class: data
  pfc: {xoff: 60KiB, xon: 48KiB, frame: 0B, response_time: 0ns}
