# A fabric read from a cabling list, in which two of gpu03's cables are swapped.
#
#   fabricsim topo scenarios/examples/cabling.yaml    # names the two NICs
#   fabricsim run scenarios/examples/cabling.yaml     # their rings now cross the spine
fabric:
  file: cabling.csv
  format: csv
jobs:
  - {name: train, group: same-rank, size: 16MiB}
