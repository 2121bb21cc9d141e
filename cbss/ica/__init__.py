"""Independent component analysis of a whole recording."""
