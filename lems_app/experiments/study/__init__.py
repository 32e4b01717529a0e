"""Filter counts by seeds, with baselines and controls, and a verdict on whether filters help."""
