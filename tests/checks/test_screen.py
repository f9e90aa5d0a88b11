import numpy as np
import pandas as pd
import pytest

from featsift.checks.screen import screen
from featsift.data.intake import make_dataset

rng = np.random.default_rng(0)
SCATTERED = rng.choice(500_000, 70, replace=False)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("AMOUNT_PAID", SCATTERED, None),
        ("LIPID", SCATTERED, None),
        ("season", np.arange(1950, 2020), None),
        ("season", rng.permutation(np.arange(1950, 2020)), None),
        ("Age", np.arange(18, 88), None),
        ("SalePrice", rng.permutation(70) + 10_000, None),
        ("price_index", SCATTERED, None),
        ("customerID", SCATTERED, "an identifier"),
        ("ORDER_ID", SCATTERED, "an identifier"),
        ("invoice no", SCATTERED, "an identifier"),
        ("price_id", SCATTERED, "an identifier"),
        ("id", np.arange(1950, 2020), "a row counter"),
        ("n", np.arange(70), "a row counter"),
        ("ref", rng.permutation(70) + 10_000, "an identifier"),
    ],
)
def test_whole_numbers_are_identifiers_only_if_they_name_rows(name, values, reason):
    data = make_dataset(pd.DataFrame({name: values}), rng.normal(size=70))
    assert screen(data).reasons.get(0) == reason
