# Like IVTA: the gate only, no pre-training, and a few translations (300 in the paper) given with --parallel.
base: paper
model: {use_concatenation: false, use_alignment: false}
stages:
  - name: semi-supervised
    share: 1
    objectives: {denoising: 1, back_translation: 1, parallel: 0.25}
