"""The unsupervised biparser: word models that guide a bracketing inversion transduction grammar."""
