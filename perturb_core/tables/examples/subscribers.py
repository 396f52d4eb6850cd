"""Invented subscribers of a software service, sampled from a network of 18 variables."""

import numpy as np
import pandas as pd


def sample_subscribers(rows: int = 4000, seed: int = 0) -> pd.DataFrame:
    """Most variables have two or three strong parents, so a greedy search turns early arcs the wrong way."""
    # NumPy freezes this generator's stream, so a saved run finds the same table after an upgrade.
    random = np.random.RandomState(seed)

    def noise(sd: float) -> np.ndarray:
        return random.normal(0, sd, rows)

    def level(drive: np.ndarray, *cuts: float) -> np.ndarray:
        return np.digitize(drive, cuts)

    def named(levels: np.ndarray, *labels: str) -> np.ndarray:
        return np.array(labels)[levels]

    size = level(noise(1), -0.2, 0.8)
    channel = level(noise(1), -0.4, 0.5)
    region = level(noise(1), -0.3, 0.7)
    campaign = level(noise(1), 0.2)
    tenure = np.ceil(random.gamma(2.5, 10, rows))
    plan = level(size + 0.6 * channel + noise(0.45), 0.9, 1.9)
    discount = level(0.8 * channel + 1.5 * campaign + noise(0.45), 1.5)
    manager = level(plan + 0.6 * (2 - region) + noise(0.4), 1.9)
    contract = level(0.8 * plan + 1.3 * discount + noise(0.45), 1.3)
    onboarding = level(1.5 * manager + 0.6 * channel + noise(0.5), 1.0)
    seats = np.ceil(np.exp(2 + 0.6 * size + 0.5 * contract + noise(0.25)))
    usage = np.round(np.exp(2.3 + 0.6 * onboarding + 0.3 * plan + noise(0.2)), 1)
    outages = level(0.7 * region + noise(0.7), 1.0)
    tickets = random.poisson(np.exp(0.3 + 1.2 * outages - 0.9 * onboarding)).clip(max=4)
    satisfaction = level(1.4 * manager - 0.6 * tickets + noise(0.5), -1.0, 0.3)
    renewed = level(satisfaction + 1.3 * contract + noise(0.5), 1.0)
    referral = level(satisfaction + 1.1 * campaign + noise(0.45), 1.9)
    spend = 400 + 45 * seats + 900 * plan + 22 * usage + 6 * tenure + noise(220)
    return pd.DataFrame(
        {
            "company_size": named(size, "small", "medium", "large"),
            "region": named(region, "Americas", "Europe", "Asia-Pacific"),
            "sales_channel": named(channel, "web", "partner", "direct"),
            "campaign": named(campaign, "no", "yes"),
            "tenure_months": tenure.astype(int),
            "plan": named(plan, "basic", "team", "enterprise"),
            "discount": named(discount, "no", "yes"),
            "contract": named(contract, "monthly", "annual"),
            "account_manager": named(manager, "no", "yes"),
            "onboarding": named(onboarding, "self-serve", "guided"),
            "seats": seats.astype(int),
            "weekly_hours": usage,
            "had_outage": named(outages, "no", "yes"),
            "support_tickets": tickets,
            "satisfaction": named(satisfaction, "low", "medium", "high"),
            "referred_others": named(referral, "no", "yes"),
            "renewed": named(renewed, "no", "yes"),
            "annual_spend": np.round(spend, 2),
        }
    )
