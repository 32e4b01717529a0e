"""Data sets that the project generates."""
