# A hall of 1,620 trays x 4 NICs. Each NIC splits into 2 x 400G, one link into each of two planes
# that share no switch, and every message is striped over both.
#
#   fabricsim topo scenarios/examples/dual-plane.yaml
#   fabricsim run scenarios/examples/dual-plane.yaml
fabric:
  wiring: rail
  servers: 1620
  gpus_per_server: 4
  planes: 2
  leaf_downlinks: 54        # per plane: 30 groups x 4 rails = 120 leaves, under 54 spines
  oversubscription: "1:1"
  switch_ports: 128
  link: {rate: 400Gbps}
  cabinets: {servers_per_unit: 108, spines_per_cabinet: 18}
jobs:
  - {name: train, group: same-rank, size: 8MiB, servers: 108, placement: random}
