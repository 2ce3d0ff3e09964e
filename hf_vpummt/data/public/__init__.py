"""Public data sets, turned into the files that training and evaluation read."""
