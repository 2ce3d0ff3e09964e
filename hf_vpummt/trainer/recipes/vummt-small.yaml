# `vummt`, for a laptop.
base: paper-small
model: {use_gate: false, use_alignment: false}
