"""Mixture models over the latent space. They need NumPy alone to route, and are fitted in float64."""
