"""A memory of the training pairs, which a filter draws on while it decodes (kNN-MT, Khandelwal et al., 2021)."""
