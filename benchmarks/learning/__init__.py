"""How many steps and CPU seconds the learners need: `python -m benchmarks.learning --help`."""
