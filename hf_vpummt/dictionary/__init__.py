"""The induced lexicon as people read it: a sheet for a speaker, and a picture dictionary."""
