# NDR InfiniBand within one subnet: credits, and NICs that accept packets out of order.
transport:
  mtu: 4096
  header: 26B     # LRH 8, BTH 12, ICRC 4, VCRC 2
  framing: 0B
  ack: 30B        # the same headers and AETH 4
  recovery: selective
switch:
  flow_control: credits
