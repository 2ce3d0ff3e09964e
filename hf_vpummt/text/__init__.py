"""One reading of text: cleaning, case, words, stems, sentences, spans, language codes and token ids."""
