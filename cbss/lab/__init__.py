"""Monte-Carlo studies of the adaptive separators."""
