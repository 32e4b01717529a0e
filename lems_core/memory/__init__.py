"""A memory of the training pairs, for a filter to draw on as it decodes (kNN-MT, Khandelwal et al., 2021)."""
