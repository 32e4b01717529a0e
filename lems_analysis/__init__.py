"""What needs no model: scores, significance, slices, distinctive words and projections."""
