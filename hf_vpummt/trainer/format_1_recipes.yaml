# The named recipes as they were when checkpoints had format 1, which did not record them.
dad:
  base: text
  model: {baseline: dad}
default:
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
    alignment_weight: 0.02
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
      objectives: {back_translation: 1}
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
    denoising: {shuffle: 3, drop: 0.1, blank: 0.1}
    word_by_word: {shuffle: 1.5, drop: 0.05}
  temperature: 0.3
  balance: true
  literal_rate: 0.05
  closest_pairs: 0.05
  matched_captions: 40000
  picture_dropout: 0.3
  picture_noise: 0.5
  num_beams: 4
  length_penalty: 1.2
demo:
  base: default
  model: {d_model: 64, encoder_layers: 1, decoder_layers: 1, encoder_ffn_dim: 128, decoder_ffn_dim: 128}
  epochs: 1
  min_steps: 500
  learning_rate: 6.0e-3
  batch_size: 32
  dropout_per_epoch: 0
img-d:
  base: text
  model: {baseline: img_d}
ivta:
  base: paper
  model: {use_concatenation: false, use_alignment: false}
  stages:
    - name: semi-supervised
      share: 1
      objectives: {denoising: 1, back_translation: 1, parallel: 0.25}
paper:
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
    - name: pre-training
      share: 0.6
      objectives: {masked: 1}
    - name: fine-tuning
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
selective-attn:
  base: transformer
  model: {use_gate: true}
text:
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
transformer:
  base: xlm
  stages:
    - name: supervised
      share: 1
      objectives: {parallel: 1}
vtlm:
  base: vummt
  stages:
    - name: pre-training
      share: 0.5
      objectives: {masked: 1}
    - name: supervised
      share: 0.5
      objectives: {parallel: 1}
      copy_encoder_to_decoder: true
vummt:
  base: paper
  model: {use_gate: false, use_alignment: false}
xlm:
  base: paper
  model: {use_concatenation: false, use_gate: false, use_alignment: false}
