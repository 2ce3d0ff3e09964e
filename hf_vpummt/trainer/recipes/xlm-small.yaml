# `xlm`, for a laptop.
base: paper-small
model: {use_concatenation: false, use_gate: false, use_alignment: false}
