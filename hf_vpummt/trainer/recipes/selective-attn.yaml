# Selective attention: the supervised Transformer with the gate (Eq 2-4).
base: transformer
model: {use_gate: true}
