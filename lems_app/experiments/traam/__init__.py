"""TRAAM runs: the request that trains one, its stages, and browsing the result."""
