"""The one place that turns a seed into a generator."""

import numpy as np

from perturb_core.errors import check_whole


def generator(seed: int, *stream: int) -> np.random.Generator:
    """An independent generator for each `stream`, so that work can be spread in any order."""
    check_whole("The seed", seed)
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(int(seed), spawn_key=stream)))
