"""What only a model can be asked: whether its pictures matter, and where it looks."""
