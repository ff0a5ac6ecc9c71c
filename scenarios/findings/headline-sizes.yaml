# The README's comparison from 1 MiB to 1 GiB.
profile: ideal
fabric: {servers: 32}
jobs:
  - {name: train, group: same-rank, size: 1MiB, rank_order: shuffled, algorithm: ring}
sweep:
  vary:
    jobs.0.size: [1MiB, 8MiB, 64MiB, 1GiB]
    fabric.wiring: [rail, tor, tor]
    fabric.oversubscription: ["1:1", "1:1", "2:1"]
  together: [fabric.wiring, fabric.oversubscription]
  seeds: 3
