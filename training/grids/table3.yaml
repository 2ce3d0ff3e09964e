# Table 3 of Tayir et al. (2024): how the picture enters the model. Every row's lexicon uses the pictures.
all: {languages: [en, ug], minutes: 4}
rows:
  none: {recipe: {model: {use_concatenation: false, use_gate: false, use_alignment: false}}}
  concatenation: {recipe: {model: {use_concatenation: true, use_gate: false, use_alignment: false}}}
  gate: {recipe: {model: {use_concatenation: false, use_gate: true, use_alignment: false}}}
  concatenation-gate: {recipe: {model: {use_concatenation: true, use_gate: true, use_alignment: false}}}
  gate-alignment: {recipe: {model: {use_concatenation: false, use_gate: true, use_alignment: true}}}
  all: {recipe: {model: {use_concatenation: true, use_gate: true, use_alignment: true}}}
