import multiprocessing

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import featsift as fs
from featsift.data.picking import opened, pick_rows
from featsift.data.queries import computed

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "word": rng.choice(["u", "v", None], 300),
        "count": pd.array(rng.choice([1, 2, None], 300), "Int64"),
        "y": rng.choice(["cat", "dog"], 300),
    }
)


def scored(table):
    selector = fs.ScoreSelector("chi2", k=1).fit(table, "y")
    selector.transform(table)
    pick_rows(opened(computed(table)), np.arange(5))
    return fs.score(table, "y", "chi2").table.rows()


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("form", ["pandas", "polars", "arrow", "lazy", "path"])
def test_a_forked_worker_gives_the_parents_answer(form, tmp_path):
    TABLE.to_csv(path := tmp_path / "table.csv", index=False)
    frame = fs.read_table(path)
    forms = {"polars": frame, "arrow": pa.table(TABLE), "lazy": frame.lazy(), "path": path}
    table = forms.get(form, TABLE)
    expected = scored(table)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(scored, [table]).get(300) == expected
