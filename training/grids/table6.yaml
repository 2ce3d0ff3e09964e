# Table 6 of Tayir et al. (2024): which objectives see the picture.
all:
  languages: [en, de] # These stages learn it far sooner than English-Uyghur.
  minutes: 60 # The steps end it.
  steps: 1000
  recipe: {base: vummt-small}
rows:
  none: {recipe: {objectives_without_pictures: [masked, denoising, back_translation]}}
  denoising-back-translation: {recipe: {objectives_without_pictures: [masked]}}
  masked: {recipe: {objectives_without_pictures: [denoising, back_translation]}}
  masked-denoising: {recipe: {objectives_without_pictures: [back_translation]}}
  masked-back-translation: {recipe: {objectives_without_pictures: [denoising]}}
  all: {}
