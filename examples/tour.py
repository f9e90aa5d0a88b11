"""Every classic method on one table, ending with the side-by-side ranking.

The target is Friedman's: x0 to x4 matter, x0 and x1 through a product and x2 through a parabola.
x10 is a near twin of x3, and x5 to x9 are noise.
"""

import numpy as np
import polars as pl
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

import featsift as fs

X, y = make_friedman1(600, 10, noise=1, random_state=0)
X = np.column_stack([X, X[:, 3] + np.random.default_rng(0).normal(0, 0.03, 600)])
high = y > np.median(y)


def show(title, names):
    print(f"  {title:<28}{' '.join(names)}")


print("Filters: the five strongest, one column at a time")
filters = ["pearson", "spearman", "kendall", "distance_correlation", "mutual_info", "mic"]
for name in ["variance", "f_regression", *filters, "single_feature_model"]:
    show(name, fs.score(X, y, name).top(5))
for name in ["chi2", "chi2_counts", "anova", "lda"]:
    show(f"{name}, high or low", fs.score(X, high, name).top(5))

print("Wrappers: what each keeps")
for title, selector in {
    "forward": fs.SequentialFeatureSelector(Ridge(), tol=0.002),
    "backward": fs.SequentialFeatureSelector(Ridge(), n_features_to_select=4, direction="backward"),
    "exhaustive": fs.ExhaustiveSelector(Ridge(), max_features=4),
    "RFE": fs.RFE(Ridge(), n_features_to_select=4),
    "RFECV": fs.RFECV(Ridge()),
    "stability selection": fs.StabilitySelector(max_features=5),
    "Boruta": fs.Boruta(),
}.items():
    show(title, selector.fit(X, y).get_feature_names_out())

print("Embedded methods: the five strongest")
embedded = ["linear", "ridge", "lasso", "forest_impurity", "forest_permutation", "lightgbm_gain"]
for name in embedded:
    show(name, fs.score(X, y, name).top(5))
forest = RandomForestRegressor(30, random_state=0).fit(X[:400], y[:400])
show("a fitted model, permuted", fs.permutation_importance(forest, X[400:], y[400:]).top(5))

result = fs.select(X, y)
print(result.verdict)
show("kept", result.kept)

ranking = fs.rank(X, y, [*filters, *embedded, "rfe", "stability", "boruta"])
print(ranking.verdict)
with pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=2, tbl_width_chars=220):
    print(ranking.table.drop("note"))
