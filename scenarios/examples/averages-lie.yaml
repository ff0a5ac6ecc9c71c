# The same mean load on the same 2:1 fabric, twice. On both networks payload takes 34% of the NICs'
# rate (35% with headers), and goes evenly to all other servers. Compare the utilisation tables.
#
#   fabricsim run scenarios/examples/averages-lie.yaml
#
# The training job sends all at once after each barrier, so the uplinks fill, and PFC pauses the
# NICs in every step. Small messages at random times stay near their mean.
fabric: &fabric {wiring: tor, servers: 16, oversubscription: "2:1"}
networks:
  twin: {fabric: *fabric}
jobs:
  - {name: synchronized, collective: alltoall, size: 16MiB, steps: 4, compute: 75us}
  - {name: independent, network: twin, pattern: poisson, load: 34%, size: 64KiB, duration: 3.7ms}
