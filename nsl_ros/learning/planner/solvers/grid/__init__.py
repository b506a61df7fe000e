"""Dynamic programming on a grid: a global search, for a few variables."""
