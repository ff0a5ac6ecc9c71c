# Llama 3 70B on 1,024 H100s, split as in NVIDIA's DGX Cloud benchmark of Llama 3.1, which measures
# a step of 14.86 s. It is sampled, since the exact mode takes over an hour.
#
#   fabricsim run scenarios/examples/llama3-70b.yaml
mode: sampled
profile: [infiniband, h100]
fabric: {wiring: rail, servers: 128}
jobs:
  - name: llama
    model: {preset: llama3-70b, gradient_size: 2B}
    parallel: {tensor: 4, context: 2, pipeline: 4, virtual_stages: 5, sharded_optimizer: true, sequence: true}
    microbatches: 64   # 2,048 sequences over 32 replicas
    teraflops: 600     # an assumption: measure your own
