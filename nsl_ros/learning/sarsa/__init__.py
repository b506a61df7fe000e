"""Neural Sarsa Learning and its baseline: the paper's method, and what spares it tuning."""
