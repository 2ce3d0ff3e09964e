"""Publishing a model, and its card."""
