# English-Japanese from comparable captions. Data: `vpummt prepare multi30k-ja`. Its test set is called `test`.
all: {languages: [en, ja], minutes: 5, mono: false, comparable: true}
rows:
  default: {}
