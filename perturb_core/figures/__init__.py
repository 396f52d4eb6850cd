"""Pure functions from a result to a Plotly figure. Nothing here displays anything."""
