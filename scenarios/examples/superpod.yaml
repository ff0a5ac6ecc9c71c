# One scalable unit of a DGX SuperPOD, with traffic on its three networks.
#
#   fabricsim topo scenarios/examples/superpod.yaml
#   fabricsim run scenarios/examples/superpod.yaml
#
# The compute fabric is InfiniBand. The sizes of the storage and management networks are assumptions.
profile: [infiniband, quantum2]
fabric:
  wiring: rail
  servers: 32
  spines: 4
  switch_ports: 64
networks:
  storage:
    # Two NICs a server are 0 to 63; the storage servers' NICs are 64 to 79.
    fabric:
      wiring: tor
      gpus_per_server: 2
      oversubscription: "2:1"
      spines: 2
      link: {rate: 400Gbps}
      storage: {servers: 8, nics: 2}
  management:
    # The servers are 0 to 31; the head node is 32.
    fabric:
      wiring: tor
      gpus_per_server: 1
      leaf_downlinks: 16
      leaf_uplinks: 1
      link: {rate: 1Gbps}
      uplink: {rate: 10Gbps}
      storage: {servers: 1}
    transport: {mtu: 1024}
jobs:
  - {name: train, group: same-rank, size: 16MiB, steps: 2, compute: 1ms}
flows:
  - {network: storage, src: 0, dst: 64, size: 64MiB}    # checkpoints
  - {network: storage, src: 34, dst: 66, size: 64MiB}
  - {network: storage, src: 68, dst: 5, size: 32MiB}    # a read of training data
  - {network: management, src: 3, dst: 32, size: 200kB} # telemetry
  - {network: management, src: 20, dst: 32, size: 200kB}
