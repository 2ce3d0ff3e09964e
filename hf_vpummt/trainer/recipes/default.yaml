# Sized for a laptop and some thousands of captions a language.
model:
  vocab_size: 12000
  d_model: 160
  encoder_layers: 2
  decoder_layers: 2
  encoder_ffn_dim: 448
  decoder_ffn_dim: 448
  encoder_attention_heads: 4
  decoder_attention_heads: 4
  activation_function: relu
  dropout: 0.05
  use_concatenation: false
  use_gate: false
  use_alignment: false
  alignment_weight: 0.02 # for recipes that turn it on
  use_word_detectors: true
stages:
  - name: warm start
    share: 0.18
    objectives: {word_by_word: 1}
    pairs: {parallel: 0.9, comparable: 0.5}
  - name: back-translation
    share: 0.32
    objectives: {back_translation: 0.7, word_by_word: 0.3}
    pairs: {parallel: 1, comparable: 0.25}
  - name: refinement
    share: 0.5
    objectives: {back_translation: 1, hidden_words: 0.25}
    pairs: {parallel: 1}
epochs: 12
min_steps: 1000
batch_size: 64
steps_per_round: 8
optimizer: muon
learning_rate: 4.0e-3
schedule: linear
warmup_steps: 20
weight_decay: 0.05
max_grad_norm: 1
dropout_per_epoch: 0.018
label_smoothing: 0.1
softmax_samples: 384
noise:
  denoising: {shuffle: 3, drop: 0.1, blank: 0.1} # for recipes that add it
  word_by_word: {shuffle: 1.5, drop: 0.05}
temperature: 0.3
balance: true
splicing: true
max_imbalance: 2
coverage_reward: 2
literal_rate: 0.05
closest_pairs: 0.05
matched_captions: 40000
picture_dropout: 0.3
picture_noise: 0.5
num_beams: 4
length_penalty: 1.2
