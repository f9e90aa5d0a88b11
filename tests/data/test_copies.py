import numpy as np

from featsift.data.copies import find_copies


def test_distinct_rows_whose_short_hashes_collide_are_no_copies():
    values = np.arange(1.0, 16)
    values = np.concatenate([values, -values])  # only the sign bit differs
    assert find_copies(30, lambda: iter([values])) is None
