# A PFC deadlock, which ends with status 3 and names the cycle of ports.
# Eight dead links leave four leaves and four spines in one ring. To reach the far leaf, routes must
# descend and climb again, so buffers come to wait on each other.
# Break it with: --set switch.pfc.watchdog=200us
fabric: {wiring: tor, servers: 4, gpus_per_server: 1, leaf_downlinks: 1, leaf_uplinks: 4, detours: true}
switch:
  pfc: {xoff: 20kB}
transport: {queue_pairs: 8}
failures:
  - {at: 0us, link: [leaf0, spine2]}
  - {at: 0us, link: [leaf0, spine3]}
  - {at: 0us, link: [leaf1, spine3]}
  - {at: 0us, link: [leaf1, spine0]}
  - {at: 0us, link: [leaf2, spine0]}
  - {at: 0us, link: [leaf2, spine1]}
  - {at: 0us, link: [leaf3, spine1]}
  - {at: 0us, link: [leaf3, spine2]}
flows:
  - {src: 0, dst: 2, size: 16MiB}
  - {src: 1, dst: 3, size: 16MiB}
  - {src: 2, dst: 0, size: 16MiB}
  - {src: 3, dst: 1, size: 16MiB}
