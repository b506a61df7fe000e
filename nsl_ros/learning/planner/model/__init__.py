"""How the plant moves: the mean and the spread of the next state."""
