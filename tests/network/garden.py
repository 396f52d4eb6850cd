"""A small network with every kind of arc: a collider, arcs that it compels, and a chain that stays open."""

import numpy as np
import pandas as pd

ORIENTED = {("rain", "wet"), ("hose", "wet"), ("wet", "mud"), ("mud", "boots")}
OPEN = {("sun", "heat"), ("heat", "thirst")}


def pairs(arcs):
    return set(map(frozenset, arcs))


TRUE_PAIRS = pairs(ORIENTED | OPEN)


def sample_garden(rows=2000, seed=0):
    rng = np.random.default_rng(seed)

    def chance(probability):
        return rng.random(rows) < probability

    rain, hose = chance(0.4), chance(0.5)
    wet = chance(0.1 + 0.4 * rain + 0.4 * hose)
    mud = chance(0.15 + 0.65 * wet)
    sun = rng.integers(3, size=rows)
    heat = chance(0.15 + 0.35 * sun)
    return pd.DataFrame(
        {
            "rain": rain,
            "hose": hose,
            "wet": np.where(wet, "wet", "dry"),
            "mud": mud,
            "boots": chance(0.2 + 0.6 * mud),
            "sun": sun,
            "heat": heat,
            "thirst": chance(0.2 + 0.5 * heat),
            "luck": rng.normal(size=rows),
        }
    )


def as_counts(frame):
    return frame.drop(columns="luck").value_counts(dropna=False).rename("n").reset_index()
