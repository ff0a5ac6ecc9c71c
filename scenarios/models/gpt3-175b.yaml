# GPT-3: Brown et al., "Language Models are Few-Shot Learners" (2020), table 2.1.
layers: 96
hidden: 12288
heads: 96
sequence: 2048
vocabulary: 50257
