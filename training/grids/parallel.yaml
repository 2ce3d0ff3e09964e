# The default recipe with some or all of the translations. Data: `vpummt prepare multi30k`.
all: {languages: [en, ug], minutes: 20, mono: false, parallel: true}
rows:
  en-ug-300-pairs: {minutes: 15, mono: true, parallel: 300}
  en-ug: {minutes: 25}
  zh-ug: {languages: [zh, ug]}
