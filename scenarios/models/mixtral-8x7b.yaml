# Mixtral 8x7B: Jiang et al., "Mixtral of Experts" (2024), table 1. It takes sequences of up to
# 32,768 tokens; the length here is that of Megatron-LM's recipe for it.
layers: 32
hidden: 4096
heads: 32
kv_heads: 8
ffn: 14336
gated: true
experts: 8
top_k: 2
sequence: 4096
vocabulary: 32000
tied_embeddings: false
