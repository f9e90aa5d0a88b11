"""TreeSHAP values of a fitted model: by its own library's routine where that has one."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from featsift import parallel
from featsift.data.inputs import is_instance, is_sparse
from featsift.data.scanning import spans_of
from featsift.errors import InputError
from featsift.kernels.shapley import add_shapley, tree_paths
from featsift.models.own.fitted import Fitted, plain_calls
from featsift.models.own.nesting import is_catboost, is_histogram_booster, is_lightgbm, is_xgboost
from featsift.models.own.tracing import fitted_cores

ROWS_AT_ONCE, CELLS_AT_ONCE = 64, 4_000_000


def mean_absolute_shap(fitted: Fitted, matrix: Any, weights: np.ndarray | None) -> np.ndarray:
    """For each fitted column, the mean size of its values on these rows of the design.

    The values of a category's indicators are added up first. Outputs are averaged.
    """
    X, sizes, cores = fitted.own_inputs(matrix), np.zeros(fitted.width), fitted_cores(fitted.own)
    with plain_calls(fitted.threads):
        for core in cores:
            explain = functools.partial(shap_values, core.model)
            sizes += mean_sizes(explain, core.inputs(X), fitted.owners(core), weights, len(sizes))
    return sizes / max(len(cores), 1)


def mean_sizes(
    explain: Callable[[Any], np.ndarray],
    X: Any,
    owner: np.ndarray,
    weights: np.ndarray | None,
    width: int,
) -> np.ndarray:
    """The mean absolute value of each of ``width`` owners, from a few rows' values at a time."""
    from scipy.sparse import csr_array
    from sklearn.utils import _safe_indexing

    n, X = X.shape[0], X.tocsr() if is_sparse(X) else X
    shares = np.full(n, 1 / n) if weights is None else weights / weights.sum()
    add_up = csr_array((np.ones(len(owner)), (owner, np.arange(len(owner)))), (width, len(owner)))
    sizes = np.zeros(width)
    for span in spans_of(n, max(1, CELLS_AT_ONCE // len(owner))):
        parallel.checkpoint()
        values = explain(_safe_indexing(X, span))
        if values.shape[-1] != len(owner):
            raise InputError("a step of the Pipeline mixes columns, so they have no SHAP values")
        for output in values.transpose(1, 2, 0):
            sizes += np.abs(add_up @ output) @ shares[span] / values.shape[1]
    return sizes


def shap_values(model: Any, X: Any) -> np.ndarray:
    """Rows x outputs x columns, which sum to the model's raw output less its base value.

    That is a booster's margin, and what a tree or a forest predicts: of two classes, the second's
    probability.
    """
    if is_lightgbm(model):
        return lightgbm_values(model.booster_, X)
    if is_xgboost(model):
        return _without_base(_xgboost_values(model, X), X)
    if is_catboost(model):
        return _without_base(_catboost_values(model, X), X)
    return _scikit_learn_values(model, X.toarray() if is_sparse(X) else X)


def lightgbm_values(booster: Any, X: Any) -> np.ndarray:
    """`shap_values` of a LightGBM Booster."""
    X = X.toarray() if is_sparse(X) else X
    return _without_base(booster.predict(X, pred_contrib=True, num_threads=1), X)


def _without_base(values: np.ndarray, X: Any) -> np.ndarray:
    return np.asarray(values, float).reshape(X.shape[0], -1, X.shape[1] + 1)[..., :-1]


def _xgboost_values(model: Any, X: Any) -> np.ndarray:
    from xgboost import DMatrix

    kinds = {"feature_types": model.feature_types, "enable_categorical": True}
    table = DMatrix(X, missing=model.missing, nthread=1, **kinds)
    return model.get_booster().predict(table, pred_contribs=True)


def _catboost_values(model: Any, X: Any) -> np.ndarray:
    from catboost import Pool

    kinds = {
        "cat_features": model.get_cat_feature_indices(),
        "text_features": model.get_text_feature_indices(),
    }
    return model.get_feature_importance(Pool(X, **kinds), type="ShapValues", thread_count=1)


class _Tree(NamedTuple):
    """Nodes, each after its parent. ``left`` is 0 or less at a leaf; ``values`` is by output."""

    left: np.ndarray
    right: np.ndarray
    column: np.ndarray
    cover: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    values: dict[int, np.ndarray]
    levels_left: dict[int, np.ndarray]
    """For each node that splits a category, the codes that go left."""

    def goes_left(self, inner: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """For the inner nodes and their columns' values, nodes x rows."""
        turns = cells <= self.threshold[inner, np.newaxis]
        for node, levels in self.levels_left.items():
            k = np.searchsorted(inner, node)
            turns[k] = np.isin(cells[k], levels)
        return turns | (np.isnan(cells) & (self.missing_left[inner, np.newaxis] > 0))


def _scikit_learn_values(model: Any, X: Any) -> np.ndarray:
    trees, order = list(_trees_of(model)), np.arange(X.shape[1])
    if is_histogram_booster(model):  # it puts its categories first, and numbers their levels
        X = model._preprocess_X(X, reset=False)
        if model.is_categorical_ is not None:
            order = np.argsort(~model.is_categorical_, kind="stable")
    by_column = np.asarray(X, float if is_histogram_booster(model) else np.float32).T.astype(float)
    spans, outputs = spans_of(len(X), ROWS_AT_ONCE), 1 + max(trees[-1].values)
    blocks = [np.zeros((outputs, len(order), span.stop - span.start)) for span in spans]
    for tree in trees:
        parallel.checkpoint()
        _add_tree(tree, by_column, spans, blocks)
    return np.concatenate(blocks, axis=2).transpose(2, 0, 1)[..., np.argsort(order)]


def _add_tree(tree: _Tree, X: np.ndarray, spans: list[slice], blocks: list[np.ndarray]) -> None:
    inner = np.flatnonzero(tree.left > 0)
    left, right = tree.left[inner], tree.right[inner]
    parent = np.zeros(len(tree.left), np.int64)
    parent[left] = parent[right] = inner
    column = tree.column.astype(np.int64)[parent]
    earlier, share, most = tree_paths(parent, column, tree.cover.astype(float))
    leaves = {output: np.where(tree.left > 0, 0, values) for output, values in tree.values.items()}
    for span, block in zip(spans, blocks, strict=True):
        met = np.ones((len(parent), span.stop - span.start), np.uint8)
        met[left] = turns = tree.goes_left(inner, X[tree.column[inner], span])
        met[right] = ~turns
        for output, leaf in leaves.items():
            add_shapley(parent, column, earlier, share, leaf, met, *_gauss(most), block[output])


@functools.cache
def _gauss(columns: int) -> tuple[np.ndarray, np.ndarray]:
    points, masses = np.polynomial.legendre.leggauss(max(1, (columns + 1) // 2))
    return (points + 1) / 2, masses / 2


def _trees_of(model: Any) -> Iterator[_Tree]:
    if is_histogram_booster(model):
        for stage in model._predictors:
            yield from map(_histogram_tree, stage, range(len(stage)))
    elif is_instance(model, "sklearn.ensemble._gb", "BaseGradientBoosting"):
        for (_, output), member in np.ndenumerate(model.estimators_):
            yield _plain_tree(
                member.tree_, {output: member.tree_.value.ravel() * model.learning_rate}
            )
    elif hasattr(model, "tree_") or is_instance(model, "sklearn.ensemble._forest", "BaseForest"):
        members = getattr(model, "estimators_", [model])
        for member in members:
            values = member.tree_.value.reshape(member.tree_.node_count, -1) / len(members)
            values = values[:, 1:] if member.tree_.max_n_classes == 2 else values
            yield _plain_tree(member.tree_, dict(enumerate(values.T)))
    else:
        raise InputError(
            f"{type(model).__name__} has no TreeSHAP values; use a tree, a forest or a booster, "
            "or permutation importance"
        )


def _plain_tree(tree: Any, values: dict[int, np.ndarray]) -> _Tree:
    links = tree.children_left, tree.children_right, tree.feature, tree.weighted_n_node_samples
    return _Tree(*links, tree.threshold, tree.missing_go_to_left, values, {})


def _histogram_tree(predictor: Any, output: int) -> _Tree:
    nodes = predictor.nodes
    bits = np.unpackbits(predictor.raw_left_cat_bitsets.view(np.uint8), axis=1, bitorder="little")
    splits = np.flatnonzero(nodes["is_categorical"]).tolist()
    levels = {node: np.flatnonzero(bits[nodes["bitset_idx"][node]]) for node in splits}
    links = nodes["left"], nodes["right"], nodes["feature_idx"], nodes["count"]
    cuts = nodes["num_threshold"], nodes["missing_go_to_left"]
    return _Tree(*links, *cuts, {output: nodes["value"]}, levels)
