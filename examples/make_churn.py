"""Write examples/churn.csv, a made-up table whose truth is known.

Churn depends on tenure_months, contract, support_calls and monthly_fee, and on nothing else.
annual_fee nearly repeats monthly_fee, customer_id names the row, and the rest is noise.
"""

from pathlib import Path

import numpy as np
import polars as pl

CAUSES = ["tenure_months", "contract", "support_calls", "monthly_fee"]


def make_churn(n=1500, seed=0):
    rng = np.random.default_rng(seed)
    tenure, calls = rng.integers(1, 73, n), rng.poisson(1.5, n)
    contract = rng.choice(["monthly", "one year", "two years"], n, p=[0.5, 0.3, 0.2])
    fee = rng.uniform(20, 110, n).round(2)
    risk = 2.6 * (contract == "monthly") - 1.8 * np.log(tenure) + 1.1 * calls + 0.045 * fee - 0.8
    age = rng.integers(18, 85, n).astype(float)
    age[rng.random(n) < 0.08] = np.nan
    return pl.DataFrame(
        {
            "customer_id": [f"C{number:05}" for number in rng.permutation(n)],
            "signed_up": np.datetime64("2019-01-01") + rng.integers(2000, size=n),
            "age": pl.Series(age, nan_to_null=True).cast(pl.Int64),
            "region": rng.choice(["north", "south", "east", "west"], n),
            "store": [f"S{number:02}" for number in rng.integers(40, size=n)],
            "contract": contract,
            "tenure_months": tenure,
            "monthly_fee": fee,
            "annual_fee": (12 * fee * rng.uniform(0.6, 1, n)).round(),
            "support_calls": calls,
            "data_gb": rng.lognormal(2, 0.8, n).round(1),
            "paperless": rng.choice(["yes", "no"], n),
            "currency": "EUR",
            "churned": np.where(risk + rng.logistic(size=n) > 0, "yes", "no"),
        }
    )


if __name__ == "__main__":
    make_churn().write_csv(Path(__file__).with_name("churn.csv"))
