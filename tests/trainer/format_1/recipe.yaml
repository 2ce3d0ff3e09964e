base: default
model:
  d_model: 16
  encoder_layers: 1
  decoder_layers: 1
  encoder_ffn_dim: 16
  decoder_ffn_dim: 16
  max_position_embeddings: 64
  use_concatenation: true
stages:
  - {name: masking, share: 1, objectives: {masked: 1}}
  - {name: words, share: 1, objectives: {word_by_word: 1}, copy_encoder_to_decoder: true}
  - {name: back-translation, share: 2, objectives: {back_translation: 1}}
batch_size: 8
steps_per_round: 2
