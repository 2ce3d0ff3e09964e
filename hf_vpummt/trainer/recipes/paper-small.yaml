# The paper's stages and picture paths, at the default recipe's size and with its optimiser, for a laptop.
base: paper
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
  dropout: 0.1
epochs: 40
min_steps: 2000
steps_per_round: 8
optimizer: muon
learning_rate: 3.0e-3
schedule: linear
warmup_steps: 20
weight_decay: 0.05
max_grad_norm: 1
label_smoothing: 0.1
softmax_samples: 384
num_beams: 4
