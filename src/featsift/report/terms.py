"""Plain words for the terms and figures of a result."""

import math
from collections.abc import Sequence
from typing import TypeGuard

from featsift.records import Ranking, Run
from featsift.records.metrics import BLANK, largest, metric_label, three_digits

# What follows the name of a column that a warning names, where there is only text.
MARK = " (!)"
METRICS = {
    "r2": "the share of the variation in {target} that the model accounts for: 0 is no better "
    "than guessing the average, and 1 is perfect",
    "roc_auc": "the chance that the model rates a row with {outcome} above a row without: 0.5 is "
    "a coin toss, and 1 is perfect",
    "d2": "the share that the model removes of the error made by giving every row the same rate "
    "of {target}: 0 is no better than that, and 1 is perfect",
    "c_index": "the chance that the model tells which of two rows has its event first: 0.5 is a "
    "coin toss, and 1 is perfect",
    "mean_score": "the average of the targets' own scores: higher is better, and 1 is perfect",
}
# The methods that a page shows unasked, for a reader who knows none of them.
METHODS = {
    "pearson": "How closely the target follows the column along a straight line.",
    "spearman": "How steadily the target rises or falls with the column, straight or not.",
    "trend": "How clearly the target rises or falls with the column.",
    "cox": "How clearly the risk of the event rises or falls with the column.",
    "distance_correlation": "How strong a link of any shape is, a rise and then a fall included.",
    "score_test": "How clear a link of any kind is: a trend, a curve, levels or blanks.",
    "mutual_info": "How much knowing the column narrows down the target, beyond chance.",
    "anova": "How far apart the groups' averages are, beside the spread within each group.",
    "auc": "How well the column alone sorts the rows of one class from the others.",
    "chi2": "How much the mix of outcomes differs between the column's levels or ranges.",
    "lasso": "The column's weight in a formula of all the columns that drops the needless ones.",
    "forest_permutation": "How much worse a model of all columns gets if this one is shuffled.",
}
TASKS = {
    "regression": "a number",
    "count": "a count",
    "survival": "a time to an event",
    "several": "several targets",
}
WORTH = "Worth is the score that the list loses without that column."
WORTH_IF_ADDED = "The worth of a column that was cut is the score that the list would gain with it."
RSR = (
    "RSR, the rank-sum ratio, pools the methods' orders: it is 1 for a column that all of them "
    "put first."
)
GRADES = ("high", "middle", "low")
GRADE = (
    "A grade only compares a column with the others: about the top sixth are high, and the bottom "
    "sixth low."
)
VERDICTS = {
    "kept": "in the list",
    "cut": "would add to the list, but a limit left it out",
    "redundant": "informative, but adds nothing beside the kept ones",
    "uninformative": "no evidence that it matters",
    "excluded": "set aside before the choice",
}
SOME_DRIFT, MUCH_DRIFT = 0.1, 0.25
DRIFT_MEANING = (
    "Drift is the population stability index, which measures how far a column's values have "
    f"moved: under {SOME_DRIFT} is little, and over {MUCH_DRIFT} much."
)


def known(value: float | None) -> TypeGuard[float]:
    return value is not None and not math.isnan(value)


def number(value: float | None, spec: str = ",") -> str:
    return format(value, spec) if known(value) else BLANK


def statistics(values: Sequence[float]) -> list[str]:
    """Figures with the same decimals, enough for three digits of the largest."""
    spec = three_digits(largest(values))
    return [number(value, spec) for value in values]


def amount(cost: float | None) -> str:
    return number(cost, ",.10g")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def named(names: Sequence[str], most: int = 4) -> str:
    """Names as a sentence lists them, each as typed."""
    words = [f"'{name}'" for name in names]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def top(count: int, run: Run) -> str:
    """A sentence for a picture that leaves columns out."""
    if count >= run.n_columns:
        return ""
    return f"This shows the top {count:,} of {counted(run.n_columns, 'column')}."


def drift_band(drift: float | None) -> str:
    if not known(drift):
        return ""
    return "much" if drift > MUCH_DRIFT else "some" if drift > SOME_DRIFT else "little"


def targets(run: Run) -> str:
    return named(run.targets or [run.target])


def positive(run: Run) -> str | None:
    """Of two classes, the one that scores and pictures are about."""
    return run.classes[1] if len(run.classes) == 2 else None


def target_kind(run: Run) -> str:
    if not run.classes:
        return TASKS.get(run.task, run.task)
    which = "" if positive(run) is None else f", of which '{positive(run)}' is the positive one"
    return f"{len(run.classes):,} classes{which}"


def metric_meaning(metric: str, run: Run) -> str:
    """A sentence that says what the score is."""
    outcome = "a given class" if positive(run) is None else f"{targets(run)} = '{positive(run)}'"
    meaning = METRICS.get(metric, "which was asked for by name: higher is better")
    meaning = meaning.format(target=targets(run), outcome=outcome)
    label = "" if metric == "mean_score" else f"{metric_label(metric)}, "
    return f"The score is {label}{meaning}."


def method_meanings(ranking: Ranking) -> dict[str, str]:
    """What each of a ranking's methods measures, where that is known."""
    meanings = ranking.meanings | METHODS
    return {name: meanings[name].replace("`", "") for name in ranking.methods if name in meanings}


def direction_meaning(run: Run) -> str:
    """Sentences that say what the directions are."""
    if positive(run) is not None:
        outcome = f"{targets(run)} = '{positive(run)}'"
    elif run.task == "survival":
        outcome = "an earlier event"
    else:
        outcome = f"a higher {'rate of ' * (run.task == 'count')}{targets(run)}"
    return (
        f"Up means that higher values (or a yes) go with {outcome}. Down is the opposite, and "
        "mixed some of each."
    )
