"""The parts of the Filter count page."""
