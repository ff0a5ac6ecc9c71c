# Llama 3 405B: "The Llama 3 Herd of Models" (Meta, 2024), table 3, with the released vocabulary.
layers: 126
hidden: 16384
heads: 128
kv_heads: 8
ffn: 53248
gated: true
sequence: 8192
vocabulary: 128256
tied_embeddings: false
