"""A run's sentences on a map: its points, their colours, its frame and its marks."""
