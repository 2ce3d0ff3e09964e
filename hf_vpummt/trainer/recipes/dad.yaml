# DAD of Merritt et al. (2020): the decoder attends to the picture's regions as well as to the words.
base: text
model: {baseline: dad}
