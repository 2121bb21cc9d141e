"""Bit-true fixed point, from the graph of a rule."""
