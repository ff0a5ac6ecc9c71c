# One 4:1 ratio, four ways. The jobs take turns, so one run shows them all.
#
#   fabricsim run scenarios/examples/storage-convergence.yaml
fabric:
  wiring: tor
  servers: 16
  leaf_downlinks: 16
  oversubscription: "4:1"
  storage: {servers: 16, nics: 4}   # four leaves of four servers
routing: spray                      # so that no hash collision blurs the picture
networks:
  storage:
    fabric: {wiring: tor, gpus_per_server: 1, storage: {servers: 16, nics: 1}}
    routing: spray
jobs:
  # Each server reads 16 MiB. From four leaves, that takes little more than its own link needs.
  - {name: spread, pattern: storage-read, gpus_per_server: 1, size: 16MiB, stripes: 16}
  # From one leaf, its four uplinks are the bottleneck, and it takes four times as long.
  - {name: converging, pattern: storage-read, gpus_per_server: 1, size: 16MiB, stripes: 16,
     storage: [0, 1, 2, 3], start: 1ms}

  # A checkpoint on the same fabric slows training: see the line "sharing".
  - {name: train-shared, algorithm: ring, group: same-rank, size: 8MiB, start: 4ms}
  - {name: checkpoint-shared, pattern: checkpoint, gpus_per_server: 1, size: 64MiB, stripes: 16, start: 4ms}

  # On a network of its own, it does not.
  - {name: train-apart, algorithm: ring, group: same-rank, size: 8MiB, start: 10ms}
  - {name: checkpoint-apart, pattern: checkpoint, network: storage, size: 64MiB, stripes: 16, start: 10ms}
