"""Separators that learn sample by sample."""
