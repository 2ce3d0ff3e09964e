# VUMMT: the picture is only concatenated to the words (Eq 1).
base: paper
model: {use_gate: false, use_alignment: false}
