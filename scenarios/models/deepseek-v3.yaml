# "DeepSeek-V3 Technical Report" (2024), sections 3.3 and 4.2, without multi-token prediction.
layers: 61
hidden: 7168
heads: 128
head_size: 128
latent: {kv: 512, query: 1536, rope: 64}
ffn: 2048
gated: true
experts: 256
top_k: 8
shared_experts: 1
dense_layers: 3
dense_ffn: 18432
route_limit: 4
dispatch_size: 1B    # FP8
sequence: 4096
vocabulary: 129280
tied_embeddings: false
