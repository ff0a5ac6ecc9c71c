profile: [h100, tomahawk5]
seed: 7
fabric:
  wiring: tor
  servers: 4
  gpus_per_server: 2
  leaf_downlinks: 4
  oversubscription: "2:1"
  link: &link {rate: 400Gbps, latency: 1us}
  uplink: {<<: *link, rate: 50GB/s}
switch: {pfc: {xoff: 60KiB, xon: 48KiB}}
transport: {congestion_control: dcqcn}
jobs:
  - {name: train, group: same-rank, size: 1.5MiB, steps: 2, placement: [0, 2]}
  - {pattern: poisson, size: 9kB, load: 50%, duration: 30us}
  - {model: {layers: 2, hidden: 128, sequence: 64}, parallel: {tensor: 2}, teraflops: 10}
flows:
  - {src: 0, dst: 3, size: 1e3B, network: storage}
networks:
  storage: {fabric: {servers: 4, gpus_per_server: 1}}
failures:
  - {at: 2ms, link: [leaf0, spine1], repair_at: 5ms}
