"""Tuning T for a higher silhouette, by reinforcement (paper, section 5.1) or by random search."""
