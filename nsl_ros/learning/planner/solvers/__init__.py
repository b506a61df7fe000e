"""From a model and an objective to a policy."""
