# The HPCC authors' ns-3 model (alibaba-edu/High-Precision-Congestion-Control), for comparison.
kind: network
fabric:
  link: {rate: 100Gbps, latency: 1us}
transport:
  mtu: 1000
  header: 48B     # hardware takes 82 B, framing included
  framing: 0B
  ack: 60B
  ack_every: 1
  dcqcn: {g: 1/256, additive_step: 20Mbps, hyper_step: 200Mbps, min_rate: 1Gbps, cnp_in_ack: true}
switch:
  flow_control: pfc
  buffer: 32MiB
  latency: 0ns
  release: start
  ack_class: data
  pfc: {alpha: 1/8, reserve: 4096B, headroom: 37500B, resume_offset: 3072B, frame: 43B, response_time: 0ns}
  ecn: {kmin: 400KB, kmax: 1600KB, pmax: 20%, for_rate: 100Gbps}
