"""Ways to fit a function to data. None of them knows what a plant is."""
