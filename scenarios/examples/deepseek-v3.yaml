# DeepSeek-V3 on 2,048 H800s, split as in its technical report. "Insights into DeepSeek-V3" (ISCA
# 2025) measures a step of 19.9 s, under a schedule (DualPipe) whose bubble is shorter than ours.
# It is sampled, since the exact mode takes many hours.
#
#   fabricsim run scenarios/examples/deepseek-v3.yaml
mode: sampled
profile: [infiniband, h800]
fabric: {wiring: rail, servers: 256}
jobs:
  - name: deepseek
    model: deepseek-v3   # its routing is limited, so its tokens go by DeepEP, hidden behind compute
    parallel: {pipeline: 16, expert: 64, sharded_optimizer: true}
    microbatches: 120    # 15,360 sequences over 128 replicas
    teraflops: 500       # an assumption: measure your own
