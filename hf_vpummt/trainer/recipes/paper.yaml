# VP-UMMT at its published size and settings (Tayir et al. 2024). It needs a GPU and a large pictured corpus.
model:
  vocab_size: 10000
  d_model: 512
  encoder_layers: 6
  decoder_layers: 6
  encoder_ffn_dim: 2048
  decoder_ffn_dim: 2048
  encoder_attention_heads: 8
  decoder_attention_heads: 8
  dropout: 0.2
  alignment_weight: 1
stages:
  - name: pre-training # Eq 15-16
    share: 0.6
    objectives: {masked: 1}
  - name: fine-tuning # Eq 8-14 and 17
    share: 0.4
    objectives: {denoising: 1, back_translation: 1}
    copy_encoder_to_decoder: true
epochs: 100
min_steps: 40000
batch_size: 64
steps_per_round: 2
optimizer: adam
learning_rate: 1.0e-4
schedule: inverse_sqrt
warmup_steps: 4000
max_grad_norm: 5
noise:
  denoising: {shuffle: 3, drop: 0.1, blank: 0.1}
num_beams: 8
