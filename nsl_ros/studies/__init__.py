"""Many runs at once: the paper's experiments and theorem, and sweeps over any task."""
