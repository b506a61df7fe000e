"""A robot as a plant: signals to state, formulas, episodes and resets, and the safety gate."""
