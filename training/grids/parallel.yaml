# Some or all of the translations. Data: `vpummt prepare multi30k`.
all: {languages: [en, ug], minutes: 30, mono: false, parallel: true}
rows:
  en-ug-300-pairs: {mono: true, parallel: 300}
  # The default recipe ends after half of the time, so these stretch it.
  en-ug: {recipe: {epochs: 25, dropout_per_epoch: 0.009}}
  zh-ug: {languages: [zh, ug], recipe: {epochs: 25, dropout_per_epoch: 0.009}}
  zh-ug-default: {languages: [zh, ug]}
