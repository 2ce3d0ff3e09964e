# Table 2 of Merritt et al. (2020), and the default recipe. Data: `vpummt prepare task2`.
all: {languages: [en, de], minutes: 5, mono: false, comparable: true}
rows:
  text: {recipe: {base: text}}
  text-weighted: {recipe: {base: text, sentence_weights: true}}
  img-d: {recipe: {base: img-d}}
  img-d-weighted: {recipe: {base: img-d, sentence_weights: true}}
  dad: {recipe: {base: dad}}
  dad-weighted: {recipe: {base: dad, sentence_weights: true}}
  default: {}
