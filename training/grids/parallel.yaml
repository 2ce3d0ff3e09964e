# The default recipe with some or all of the translations. Data: `vpummt prepare multi30k`.
all: {languages: [en, ug], minutes: 30, mono: false, parallel: true}
rows:
  en-ug-300-pairs: {mono: true, parallel: 300}
  en-ug: {}
  zh-ug: {languages: [zh, ug]}
