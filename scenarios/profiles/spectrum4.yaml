# NVIDIA Spectrum-4 (SN5600), as SONiC configures it (sonic-buildimage).
kind: switch
network: roce
switch:
  buffer: 158229504B
  latency: 750ns        # the middle of the reported 600 to 900 ns; no data sheet confirms it
  pfc:
    alpha: 1
    pool: 67737959B     # the ingress lossless pool
    headroom_rule: spectrum
