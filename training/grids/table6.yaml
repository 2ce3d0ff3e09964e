# Table 6 of Tayir et al. (2024): which objectives see the picture. It uses the paper's size, so it needs a GPU.
all: {languages: [en, ug], minutes: 600, recipe: {base: vummt}}
rows:
  none: {recipe: {objectives_without_pictures: [masked, denoising, back_translation]}}
  denoising-back-translation: {recipe: {objectives_without_pictures: [masked]}}
  masked: {recipe: {objectives_without_pictures: [denoising, back_translation]}}
  masked-denoising: {recipe: {objectives_without_pictures: [back_translation]}}
  masked-back-translation: {recipe: {objectives_without_pictures: [denoising]}}
  all: {}
