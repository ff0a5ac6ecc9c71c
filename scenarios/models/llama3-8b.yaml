# Llama 3 8B: "The Llama 3 Herd of Models" (Meta, 2024), table 3, with the released vocabulary.
layers: 32
hidden: 4096
heads: 32
kv_heads: 8
ffn: 14336
gated: true
sequence: 8192
vocabulary: 128256
tied_embeddings: false
