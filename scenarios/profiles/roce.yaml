# RoCEv2 over IPv4 with PFC, on a generic switch. The other network profiles start from this one.
kind: network
transport:
  mtu: 4096
  header: 62B     # Ethernet 14, IP 20, UDP 8, BTH 12, ICRC 4, FCS 4
  framing: 20B    # preamble 8, gap 12
  ack: 66B        # the same headers and AETH 4
  ack_every: 64   # as Linux's software RoCE (RXE_MAX_PKT_PER_ACK)
  first_timeout: 2ms   # a ConnectX-5 resent after 2, 4, 8 and 16 ms (linux-rdma/perftest, issue 251)
switch:
  flow_control: pfc
  buffer: 64MiB
  latency: 0ns    # the links' default latency stands for cable, PHY and pipeline together
  release: end
  ack_class: data
  pfc:
    alpha: 0.125          # as in the HPCC authors' simulator
    resume_offset: 8KiB   # two MTUs, as in the DCQCN paper
    frame: 64B
    response_time: 0ns
