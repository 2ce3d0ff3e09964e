"""One reading of text: cleaning, words, stems, sentences, language codes and token ids."""
