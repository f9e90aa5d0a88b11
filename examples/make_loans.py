"""Write examples/loans.csv and loans_next.csv: a made-up lender's year, and its next quarter.

Default depends on the debt ratio, the bureau's score and arrears, the bank feed's overdraft days,
the housing and the purpose. The lender's own score is a blurred copy of the bureau's. In the next
quarter a campaign brings more loans for consolidation, and the bank feed's balance stops arriving.
"""

from pathlib import Path

import numpy as np
import polars as pl

PURPOSES = ["car", "home", "holiday", "consolidation"]


def make_loans(n=3000, later=False):
    rng = np.random.default_rng(int(later))
    standing, debt = rng.normal(size=n), rng.beta(2, 4, n)
    arrears, overdraft = rng.poisson(0.5, n), rng.poisson(2, n)
    housing = rng.choice(["owner", "tenant", "parents"], n, p=[0.45, 0.4, 0.15])
    purpose = rng.choice(PURPOSES, n, p=[0.2, 0.2, 0.1, 0.5] if later else [0.35, 0.3, 0.2, 0.15])
    risk = 4 * debt - standing + 0.6 * arrears + 0.35 * overdraft - 4.9
    risk += 0.8 * (housing == "tenant") + 1.1 * (purpose == "consolidation")
    income = rng.lognormal(10.5, 0.4, n).round(-2)
    return pl.DataFrame(
        {
            "loan_id": [f"L{later:d}{number:05}" for number in rng.permutation(n)],
            "amount": rng.lognormal(9, 0.6, n).round(-2).astype(int),
            "purpose": purpose,
            "housing": housing,
            "income": pl.Series(np.where(rng.random(n) < 0.1, np.nan, income), nan_to_null=True),
            "debt_ratio": debt.round(2),
            "own_score": (50 + 10 * (0.8 * standing + 0.6 * rng.normal(size=n))).astype(int),
            "bureau_score": (650 + 60 * standing).astype(int),
            "bureau_arrears": arrears,
            "bureau_searches": rng.poisson(1.5, n),
            "bank_overdraft_days": overdraft,
            "bank_balance": [None] * n if later else rng.normal(1500, 900, n).astype(int),
            "device_age": rng.integers(1, 60, n),
            "outcome": np.where(risk + rng.logistic(size=n) > 0, "default", "repaid"),
        }
    )


if __name__ == "__main__":
    make_loans().write_csv(Path(__file__).with_name("loans.csv"), null_value="n/a")
    make_loans(1000, later=True).write_csv(
        Path(__file__).with_name("loans_next.csv"), null_value="n/a"
    )
