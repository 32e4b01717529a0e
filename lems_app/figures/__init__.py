"""Pure functions from data to Plotly figures and to files that people take away."""
