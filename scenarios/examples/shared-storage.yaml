# Storage on the compute fabric: a checkpoint competes with training for the NICs that write it,
# and the whole ring waits for them.
#
#   fabricsim run scenarios/examples/shared-storage.yaml
#   fabricsim run scenarios/examples/shared-storage.yaml --set 'flows=[]'    # training alone
fabric:
  servers: 16
  storage: {servers: 2, nics: 2}   # on a leaf of their own; their NICs are 128 to 131
jobs:
  - {name: train, group: same-rank, size: 16MiB}
flows:
  - {src: 0, dst: 128, size: 64MiB}
  - {src: 8, dst: 130, size: 64MiB}
