# The default, made small enough for the drawn corpus of `vpummt demo`.
base: default
model: {d_model: 64, encoder_layers: 1, decoder_layers: 1, encoder_ffn_dim: 128, decoder_ffn_dim: 128}
epochs: 1
min_steps: 500
learning_rate: 6.0e-3
batch_size: 32
dropout_per_epoch: 0
embedding_pull: 0.008 # With so few words, embeddings would come to tell only what follows what.
