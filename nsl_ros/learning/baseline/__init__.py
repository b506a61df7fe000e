"""The user's own controller, around any learner: it drives first, and again near a limit."""
