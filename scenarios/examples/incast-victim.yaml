# PFC spreads congestion: NIC 0's flow never crosses the congested port, yet takes three times as
# long as it would alone.
#
#   fabricsim run scenarios/examples/incast-victim.yaml -o victim.h5
#   fabricsim export victim.h5 --table flows
profile: htsim
fabric: {wiring: tor, servers: 32, gpus_per_server: 1, leaf_downlinks: 16, leaf_uplinks: 1}
flows:
  - {src: 0, dst: 17, size: 16MiB}   # the victim
  - {src: 1, dst: 16, size: 4MiB}    # shares the victim's uplink, and joins the incast
  - {src: 18, dst: 16, size: 4MiB}
  - {src: 19, dst: 16, size: 4MiB}
  - {src: 20, dst: 16, size: 4MiB}
  - {src: 21, dst: 16, size: 4MiB}
  - {src: 22, dst: 16, size: 4MiB}
  - {src: 23, dst: 16, size: 4MiB}
  - {src: 24, dst: 16, size: 4MiB}
  - {src: 25, dst: 16, size: 4MiB}
