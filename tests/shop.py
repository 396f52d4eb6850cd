"""A small invented table that both jobs find something in."""

import numpy as np
import pandas as pd


def shop(rows=400, seed=0, names=("visits", "price", "region", "member", "spend")):
    rng = np.random.default_rng(seed)
    region = rng.choice(["north", "south", "west"], rows)
    member = np.where(rng.random(rows) < np.where(region == "north", 0.85, 0.15), "yes", "no")
    visits = rng.poisson(np.where(member == "yes", 30, 15))
    price = rng.normal(40, 8, rows).round(3)
    spend = (4 * visits + price + rng.normal(0, 5, rows)).round(3)
    return pd.DataFrame(dict(zip(names, (visits, price, region, member, spend), strict=True)))
