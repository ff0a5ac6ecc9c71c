# One step of a small mixture-of-experts model on 64 H100s. Each layer has four all-to-alls among 32
# GPUs, which cross rails, and so the spines unless PXN is on.
#
#   fabricsim run scenarios/examples/training-moe.yaml
#   fabricsim run scenarios/examples/training-moe.yaml --set fabric.pxn=true
#   fabricsim run scenarios/examples/training-moe.yaml --set jobs.0.expert_traffic=deepep
#   fabricsim run scenarios/examples/training-moe.yaml --set jobs.0.skew=0.5   # some experts are popular
profile: h100
fabric: {servers: 8, leaf_downlinks: 8, oversubscription: "2:1", pxn: false}
jobs:
  - name: moe
    model: {layers: 4, hidden: 2048, ffn: 2816, gated: true, sequence: 2048, experts: 32, top_k: 2}
    parallel: {expert: 32}
    teraflops: 300
