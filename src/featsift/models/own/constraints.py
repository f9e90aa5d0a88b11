"""The options of a single estimator that speak of columns, rewritten for other columns.

Each is read by name against the columns that it was written for, and written by position.
"""

from __future__ import annotations

import json
import re
from typing import Any

import numpy as np

from featsift.models.own.columns import Columns
from featsift.models.own.nesting import is_catboost, is_histogram_booster, is_lightgbm, is_xgboost

# Options with a value for each column, and the value that leaves a column alone.
FOR_EACH: dict[str, Any] = {
    **dict.fromkeys(("monotone_constraints", "monotone_constraint", "monotonic_cst", "mc"), 0),
    **dict.fromkeys(("feature_weights", "feature_contri", "feature_contrib"), 1),
    **dict.fromkeys(("feature_penalty", "fc", "fp"), 1),
    **dict.fromkeys(("cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled"), 0),
    **dict.fromkeys(("first_feature_use_penalties", "per_object_feature_penalties"), 0),
    "max_bin_by_feature": 255,
    "feature_types": "q",
}
# Those of scikit-learn's encoders, which are for each column only where they are lists.
ENCODING = ("categories", "drop", "n_bins")
CATEGORIES = (
    *("categorical_feature", "categorical_features", "categorical_column"),
    *("cat_feature", "cat_features", "cat_column"),
)
LISTS = (*CATEGORIES, "text_features", "ignored_features")
GROUPS = ("interaction_constraints", "interaction_cst")
COUNTS = ("n_components", "max_features")
# The modules in which those cannot exceed the number of columns.
LIMITED = re.compile(r"sklearn\.(\w*decomposition(?!\._kernel)|discriminant|ensemble\._bagging)")
WORDS = ("", "auto", "from_dtype", "pairwise", "no_interactions")


def column_options(estimator: Any) -> dict[str, Any]:
    """The estimator's own options that depend on which columns it gets."""
    module = type(estimator).__module__
    return {
        option: value
        for option, value in estimator.get_params(deep=False).items()
        if value is not None
        and not (isinstance(value, str) and value in WORDS)
        and (
            (
                (option in FOR_EACH or option in LISTS or option in GROUPS)
                and (module.startswith("sklearn") or takes_categories(estimator, as_set=False))
            )
            or (option in ENCODING and module.startswith("sklearn.prepro") and _is_list(value))
            or (option in COUNTS and LIMITED.match(module) and isinstance(value, int | np.integer))
        )
    }


def rewritten(estimator: Any, before: Columns, after: Columns) -> dict[str, Any]:
    """`column_options`, which were written ``before``, as they read ``after``."""
    changes = {}
    for option, value in column_options(estimator).items():
        given = _parsed(value) if isinstance(value, str) else value
        if option in COUNTS:
            changes[option] = min(value, len(after.names))
        elif option in GROUPS:
            changes[option] = _groups(estimator, option, given, before, after)
        elif option in LISTS:
            places = sorted(after.places(picked(given, before, option)))
            changes[option] = places or (None if is_histogram_booster(estimator) else [])
        else:
            values = _for_each(option, given, before, after)
            is_tuple = is_xgboost(estimator) and option == "monotone_constraints"
            changes[option] = tuple(values) if is_tuple else values
    return changes


def picked(labels: Any, columns: Columns, option: str) -> list[str]:
    """The columns that a name, a position, a list of either, a mask or a slice picks."""
    if isinstance(labels, slice):
        ends = [
            end if end is None else _bound(end, columns, option)
            for end in (labels.start, labels.stop)
        ]
        last = ends[1] if ends[1] is None else ends[1] + isinstance(labels.stop, str)
        return columns.names[ends[0] : last : labels.step]
    labels = [labels] if np.isscalar(labels) else list(labels)
    if labels and all(isinstance(label, bool | np.bool_) for label in labels):
        return [name for name, wanted in columns.paired(labels, option).items() if wanted]
    return [columns.name(label, option) for label in labels]


def takes_categories(estimator: Any, as_set: bool = True) -> bool:
    """Whether it is a booster that splits categories itself, ``as_set`` up by the caller."""
    if is_xgboost(estimator):
        return not as_set or (estimator.booster != "gblinear" and estimator.tree_method != "exact")
    return is_lightgbm(estimator) or is_catboost(estimator) or is_histogram_booster(estimator)


def text_columns(catboost: Any) -> list[Any]:
    """The columns that a CatBoost lists as categories or as text."""
    given = column_options(catboost)
    return [*given.get("cat_features", ()), *given.get("text_features", ())]


def declare_categories(estimator: Any, places: list[int], width: int) -> None:
    """Tell such a booster that these columns hold codes, besides those that it lists itself."""
    given = column_options(estimator)
    if is_xgboost(estimator):
        types = np.array(given.get("feature_types", ["q"] * width), object)
        types[places] = "c"
        if "c" in types:
            estimator.set_params(feature_types=types.tolist(), enable_categorical=True)
        return
    own = [option for option in CATEGORIES if option in given]
    wanted = {*places, *(j for option in own for j in given[option])}
    wanted -= set(given.get("text_features", ()))
    if is_lightgbm(estimator):
        # Only under this of its names does LightGBM take the list without a warning.
        options = {k: v for k, v in estimator.get_params().items() if k not in CATEGORIES}
        for option in own:
            delattr(estimator, option)
        estimator.__init__(**options, categorical_column=sorted(wanted) or None)
    elif wanted:
        option = "cat_features" if is_catboost(estimator) else "categorical_features"
        estimator.set_params(**{option: sorted(wanted)})


def _for_each(option: str, given: Any, before: Columns, after: Columns) -> list[Any]:
    if isinstance(given, dict):
        by_name = {before.name(label, option): value for label, value in given.items()}
    else:
        by_name = before.paired(given, option)
    values = [by_name.get(name, FOR_EACH.get(option)) for name in after.names]
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _groups(estimator: Any, option: str, given: Any, before: Columns, after: Columns) -> Any:
    groups = [sorted(after.places(picked(group, before, option))) for group in given]
    groups = [group for group in groups if group]
    if is_histogram_booster(estimator):
        return groups or None  # the columns of no group may all interact
    if given and not groups:  # here they may not
        groups = [[j] for j in range(len(after.names))]
    return json.dumps(groups) if is_xgboost(estimator) else groups


def _parsed(text: str) -> Any:
    """The boosters' notations: "(1,0)", "0,2", "name:a,b", "a:1,b:-1" and "[0,1],[2]"."""
    if text.startswith("name:"):
        return text.removeprefix("name:").split(",")
    if len(groups := re.findall(r"\[([^\[\]]*)\]", text)) > 1 or text.lstrip().startswith("[["):
        return [_parsed(group) for group in groups]
    cells = [cell.strip(" '\"") for cell in text.strip("()[] ").split(",") if cell.strip()]
    if ":" in text:
        return {_typed(cell.rpartition(":")[0]): _typed(cell.rpartition(":")[2]) for cell in cells}
    return [_typed(cell) for cell in cells]


def _typed(cell: str) -> Any:
    try:
        return json.loads(cell)
    except ValueError:
        return cell


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def _bound(end: Any, columns: Columns, option: str) -> int:
    if isinstance(end, str) or end < len(columns.names):
        return columns.names.index(columns.name(end, option))
    return int(end)
