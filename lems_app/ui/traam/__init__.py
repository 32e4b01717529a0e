"""The parts of the TRAAM page."""
