# The paper's own methods, sized for a laptop. Data: `vpummt prepare multi30k`.
all: {minutes: 30}
rows:
  xlm-en-de: {languages: [en, de], recipe: {base: xlm-small}, pictures: false}
  vummt-en-de: {languages: [en, de], recipe: {base: vummt-small}}
  paper-en-de: {languages: [en, de], recipe: {base: paper-small}}
  xlm-en-ug: {languages: [en, ug], recipe: {base: xlm-small}, pictures: false}
  vummt-en-ug: {languages: [en, ug], recipe: {base: vummt-small}}
  paper-en-ug: {languages: [en, ug], recipe: {base: paper-small}}
