# XLM (Conneau and Lample 2019): the paper's method with text only.
base: paper
model: {use_concatenation: false, use_gate: false, use_alignment: false}
