fabric: {servers: 8, gpus_per_server: 1, leaf_downlinks: 2, leaves_per_pod: 2, planes: 2}
jobs: [{size: 1MiB}]
sweep:
  vary: {fabric.wiring: [rail, tor], routing: [ecmp, spray], jobs.0.size: [1MiB]}
  together: [[fabric.wiring, routing]]
  seeds: 2
