"""The sizes past which a network is not learned. They bound memory whatever the data and α are."""

MIN_ROWS = 4
MAX_COUNTED_ROWS = 10**12
MAX_VARIABLES = 2_000
MAX_STATES = 256
MAX_TOTAL_STATES = 60_000
MAX_PARENTS = 16
MAX_CELLS = 100_000
"""In one variable's probability table."""
