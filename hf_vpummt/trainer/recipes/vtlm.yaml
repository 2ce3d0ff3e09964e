# Like VTLM: masked words and regions, then supervised training with the picture concatenated.
# It masks each language's sentence apart, where VTLM joins the two.
base: vummt
stages:
  - name: pre-training
    share: 0.5
    objectives: {masked: 1}
  - name: supervised
    share: 0.5
    objectives: {parallel: 1}
    copy_encoder_to_decoder: true
