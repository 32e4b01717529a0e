"""What training LEMS and training TRAAM have in common: devices, progress and checkpoints."""

from fitting.monitor import Monitor, Progress

__all__ = ["Monitor", "Progress"]
