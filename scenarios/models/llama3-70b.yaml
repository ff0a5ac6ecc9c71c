# Llama 3 70B: "The Llama 3 Herd of Models" (Meta, 2024), table 3, with the released vocabulary.
layers: 80
hidden: 8192
heads: 64
kv_heads: 8
ffn: 28672
gated: true
sequence: 8192
vocabulary: 128256
tied_embeddings: false
