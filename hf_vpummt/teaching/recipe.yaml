# A lesson keeps the stages that it has material for, and gives each its steps.
stages:
  - {name: words, objectives: {taught_words: 2}}
  - {name: captions, objectives: {new_captions: 2}}
  - {name: sentences, objectives: {taught_sentences: 1}}
epochs: 1.0e-9 # so that those steps decide
batch_size: 32
steps_per_round: 8
optimizer: muon
learning_rate: 3.0e-4 # of the layers
schedule: linear
warmup_steps: 10
max_grad_norm: 1
label_smoothing: 0.1
softmax_samples: 384
temperature: 0.3
