# The default recipe on unpaired halves. Data: `vpummt prepare multi30k`.
all: {languages: [en, ug], minutes: 15}
rows:
  en-ug: {minutes: 45} # The recipe ends sooner.
  en-ug-seed-42: {}
  en-ug-seed-1: {seed: 1}
  en-ug-seed-2: {seed: 2}
  zh-ug: {languages: [zh, ug], minutes: 25}
  en-de: {languages: [en, de], minutes: 25}
  short: {minutes: 5}
  short-no-pictures: {minutes: 5, pictures: false}
  short-5000-captions: {minutes: 5, mono: 5000}
  short-2000-captions: {minutes: 5, mono: 2000}
