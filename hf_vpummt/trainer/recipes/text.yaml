# TEXT of Merritt et al. (2020): a recurrent model that takes comparable captions for translations.
model: {baseline: text, d_model: 256, dropout: 0.1}
stages:
  - name: comparable pairs
    share: 1
    objectives: {comparable: 1}
epochs: 25
batch_size: 40
steps_per_round: 8
learning_rate: 2.0e-3
schedule: linear
warmup_steps: 50
softmax_samples: 384
num_beams: 4
