# IMG_D of Merritt et al. (2020): the picture sets the decoder's first state.
base: text
model: {baseline: img_d}
