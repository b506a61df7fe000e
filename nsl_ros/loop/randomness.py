"""Each side's randomness derives from the seed and the episode, so that none needs saving."""

import numpy as np

PLANT = 0
LEARNER = 1


def episode_random(seed: int, episode: int, side: int) -> np.random.Generator:
    return np.random.default_rng([side, episode, seed])
