"""Whether some corpora will do, what to expect of them and what would help most."""
