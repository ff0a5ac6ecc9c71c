# A 2:1 fabric stalls at every barrier, and the lost time adds up.
#
#   fabricsim run scenarios/examples/stall-2to1.yaml -o stall.h5
#   fabricsim export stall.h5 --table steps
#   fabricsim sweep scenarios/examples/stall-2to1.yaml -o results/stall    # beside its 1:1 twin
#
# Routing is static, so no hash collision is to blame: most of a leaf's traffic leaves it,
# over uplinks that carry half. The twin pauses too, in short bursts, but under a third as often.
fabric:
  wiring: tor
  servers: 32
  oversubscription: "2:1"
routing: static
switch:
  buffer: 64MiB
  # Assumed: small static thresholds, as on a switch that divides its buffer among many ports and
  # classes. With the default dynamic threshold (--set switch.pfc.alpha=0.125), all that this job
  # has in flight fits in the buffer: it waits in queues, and no PAUSE is sent.
  pfc: {xoff: 60KiB, xon: 48KiB}
jobs:
  - name: train
    group: same-rank
    size: 16MiB
    steps: 20
    compute: 2ms
    rank_order: shuffled
sweep:
  vary:
    fabric.oversubscription: ["1:1", "2:1"]
