# The supervised, text-only Transformer of the paper's Table 9.
base: xlm
stages:
  - name: supervised
    share: 1
    objectives: {parallel: 1}
