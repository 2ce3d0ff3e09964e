"""Teach a trained model from a speaker's sheets, without its corpora, and choose what to ask the speaker."""

from .lesson import CorpusTooLarge
from .teacher import teach

__all__ = ["CorpusTooLarge", "teach"]
