"""The translator, its batches and its page."""
