"""The planner: it fits a model to its experience and solves that model. It is not in the paper."""
