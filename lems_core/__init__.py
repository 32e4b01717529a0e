"""LEMS: an encoder, a mixture over its latent space, and a decoder for each cluster."""
