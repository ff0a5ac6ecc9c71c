# NDR InfiniBand within one subnet: credits, adaptive routing, and NICs that accept packets out of order.
kind: network
routing: adaptive   # NCCL sends for it by default (transport/net_ib/init.cc)
transport:
  mtu: 4096
  header: 26B     # LRH 8, BTH 12, ICRC 4, VCRC 2
  framing: 0B
  ack: 30B        # the same headers and AETH 4
  recovery: selective
  timeout: 4.294967296s   # as NCCL asks: 4.096 us x 2^NCCL_IB_TIMEOUT, which is 20
switch:
  flow_control: credits
  sharp: true
