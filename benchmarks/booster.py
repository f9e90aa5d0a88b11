"""The booster beside LightGBM with the same trees, on one core, over the suite's tables.

Both start from columns that are already binned, as they do within a selection.
"""

import lightgbm
import numpy as np

from benchmarks.harness import compiled, heading, row, seconds, times
from benchmarks.tables import SUITE, suite
from featsift.data.intake import make_dataset
from featsift.kernels.boosting import Rules
from featsift.models.boosting import Boosting

RULES = Rules(rounds=50, depth=5, rate=0.25, l2=6.0, least=2.0, bar=0.0, tries=10**6, patience=50)


def ratio(table, columns):
    learner = Boosting(data := make_dataset(table.X, table.y, task=table.task), RULES)
    classes = data.target.n_classes
    settings = {
        "objective": {0: "regression", 2: "binary"}.get(classes, "multiclass"),
        "num_class": data.target.outputs,
        "max_depth": RULES.depth,
        "num_leaves": 2**RULES.depth,
        "learning_rate": RULES.rate,
        "lambda_l2": RULES.l2,
        "min_sum_hessian_in_leaf": RULES.least,
        "min_data_in_leaf": 0,
        "max_bin": 32,
        "num_threads": 1,
        "force_row_wise": True,
        "verbose": -1,
    }
    views = learner.views.codes[np.isin(learner.views.owner, columns)]
    binned = lightgbm.Dataset(
        views.T.astype(float), data.target.facts[0], params=settings
    ).construct()
    peer = seconds(
        lambda: lightgbm.train(settings, binned, RULES.rounds, keep_training_booster=True), 0.2
    )
    return peer / seconds(compiled(lambda: learner.fit(columns)), 0.1)


def main(words):
    heading("Table", "8 columns (target: 4x)", "All columns (target: 2x)")
    found = []
    for name in [name for name in SUITE if name in words] or SUITE:
        table = suite(name)
        learner = Boosting(make_dataset(table.X, table.y, task=table.task))
        everything = np.arange(table.X.shape[1])
        best = np.sort(np.argsort(-learner.fit(everything).importances())[:8])
        found.append([ratio(table, best), ratio(table, everything)])
        row(name, *map(times, found[-1]))
    row("Geometric mean", *map(times, np.exp(np.log(found).mean(axis=0))))
