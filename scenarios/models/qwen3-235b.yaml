# Qwen3-235B-A22B: "Qwen3 Technical Report" (2025), and its released configuration.
layers: 94
hidden: 4096
heads: 64
kv_heads: 4
head_size: 128
ffn: 1536
gated: true
experts: 128
top_k: 8
sequence: 4096
vocabulary: 151936
tied_embeddings: false
