# Table 3 of Tayir et al. (2024): how the picture enters the model. Every row's lexicon uses the pictures.
all:
  languages: [en, ug]
  minutes: 60 # The steps end it.
  steps: 300
  seeds: [42, 1, 2]
  scores_pictures: true
rows:
  none: {recipe: {model: {use_word_detectors: false}}}
  concatenation: {recipe: {model: {use_word_detectors: false, use_concatenation: true}}}
  gate: {recipe: {model: {use_word_detectors: false, use_gate: true}}}
  concatenation-gate: {recipe: {model: {use_word_detectors: false, use_concatenation: true, use_gate: true}}}
  gate-alignment: {recipe: {model: {use_word_detectors: false, use_gate: true, use_alignment: true}}}
  all: {recipe: {model: {use_word_detectors: false, use_concatenation: true, use_gate: true, use_alignment: true}}}
  word-detectors: {}
