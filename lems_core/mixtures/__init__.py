"""Mixture models over the latent space. They are fitted in float64, and route without scikit-learn."""
