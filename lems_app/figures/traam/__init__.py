"""The figures of a TRAAM run."""
