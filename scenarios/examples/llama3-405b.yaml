# Llama 3 405B on 16,384 H100s, as in "The Llama 3 Herd of Models" (section 3.3 and table 4), which
# reports 400 TFLOP/s per GPU. A rack has 16 GPUs under one switch, and a pod 192 racks. It is
# sampled, since the exact mode takes many hours.
#
#   fabricsim run scenarios/examples/llama3-405b.yaml
mode: sampled
profile: [roce, h100]
fabric:
  wiring: tor
  servers: 2048
  leaf_downlinks: 16
  leaves_per_pod: 192
  pod_oversubscription: "64:9"   # the nearest to the paper's 7:1 in whole links
transport: {queue_pairs: 16}
jobs:
  - name: llama
    model: llama3-405b
    parallel:
      tensor: 8
      pipeline: 16
      virtual_stages: 8   # 128 chunks: the embedding, 126 layers and the output
      sequence: true
      sharded_weights: true
      order: [tensor, context, pipeline, data]
    microbatches: 16      # 2,048 sequences over 128 replicas
    teraflops: 600        # an assumption: measure your own
