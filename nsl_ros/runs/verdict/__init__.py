"""Whether a run has learned, what that cost, and if it has not, why."""
