# The default recipe on unpaired halves. Data: `vpummt prepare multi30k`.
all: {languages: [en, ug], minutes: 15}
rows:
  en-ug: {}
  en-ug-seed-1: {seed: 1}
  en-ug-seed-2: {seed: 2}
  en-ug-45-minutes: {minutes: 45}
  en-ug-no-pictures: {pictures: false}
  en-ug-5000-captions: {mono: 5000}
  en-ug-2000-captions: {mono: 2000}
  zh-ug: {languages: [zh, ug]}
  en-de: {languages: [en, de]}
