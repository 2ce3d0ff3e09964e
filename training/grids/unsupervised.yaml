# The default recipe on unpaired halves. Data: `vpummt prepare multi30k`, with `vpummt prepare task2` beside it.
all: {languages: [en, ug], minutes: 60} # The recipe ends sooner.
rows:
  en-ug: {seeds: [42, 1, 2]}
  en-ug-grounded: {ground: en}
  zh-ug: {languages: [zh, ug]}
  en-de: {languages: [en, de]}
  independent: {languages: [en, de], files: {de: ../task2/de-independent}}
  wordy: {languages: [en, de], files: {en: ../task2/en-wordy, de: ../task2/de-independent}}
  unequal: {pictured_only: [ug]}
  en-ug-3500-captions: {mono: 3500}
  en-ug-2000-captions: {mono: 2000}
  2000-uyghur-task2: {fewer: {ug: 2000}, files: {en: ../task2/en}}
  short: {minutes: 5}
  short-no-pictures: {minutes: 5, pictures: false}
