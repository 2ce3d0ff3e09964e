"""Metrics, significance, picture probes, reports and human evaluation."""
