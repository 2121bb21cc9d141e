"""Recordings as files, for the command line."""
