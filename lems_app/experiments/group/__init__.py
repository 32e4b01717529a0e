"""Adding a filter to a run, for sentences that the user chose, and judging what it changed."""
