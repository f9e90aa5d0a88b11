"""What a result comes to, in plain sentences, for the page, the notebook and the terminal."""

from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from featsift.records import Comparison, Entry, Estimate, Ranking, Scores, Selection
from featsift.records.selection import withheld
from featsift.report import terms
from featsift.report.cautions import Caution, Result, cautions
from featsift.report.reproduce import as_list
from featsift.report.terms import counted, known, named
from featsift.report.worth import kept_units

# Shares of the gain over no columns that a list may give up, and be called as good or nearly.
AS_GOOD, NEARLY = 0.02, 0.05
STEADY = 0.8
DRIFT = "drift"
HELD_OUT = "held-out rows, which the model had not seen"
INTERVAL = "a 95% interval, the range that chance leaves open"


@dataclass(frozen=True)
class Judgement:
    """A headline, and a paragraph under each label of ``points``. Warnings come before those."""

    headline: str
    points: dict[str, str]
    warnings: list[Caution] = field(default_factory=list)
    notes: list[Caution] = field(default_factory=list)


def judge(result: Result) -> Judgement:
    """The judgement of a selection, a ranking or a comparison."""
    warnings = cautions(result, "warning")
    if isinstance(result, Selection):
        subject, (headline, points) = "list", _selection(result, warnings)
    elif isinstance(result, Ranking):
        subject, (headline, points) = "ranking", _ranking(result)
    else:
        subject, (headline, points) = "comparison", _comparison(result)
    if isinstance(result, Selection) and lacks_signal(result):
        headline = _no_signal(result)
    elif warnings:
        headline = f"Do not accept this {subject} yet: {warnings[0].gist}"
    return Judgement(headline, points, warnings, cautions(result, "note"))


def scores_headline(scores: Scores) -> str:
    """What one method's scores are or, for drift, what they come to."""
    total = counted(len(scores), "column")
    if scores.method != DRIFT:
        return f"{scores.method} for {total}"
    order = [*scores.order, *np.flatnonzero(np.isnan(scores.strength))]
    if changed := [scores.names[j] for j in order if scores.notes[j]]:
        return f"{len(changed):,} of {total} changed: {named(changed)}"
    return f"No clear drift in {total}"


def lacks_signal(selection: Selection) -> bool:
    return not selection.kept or any(each.kind == "no_signal" for each in selection.findings)


def _sentences(*sentences: object) -> str:
    return " ".join(str(sentence) for sentence in sentences if sentence)


def _no_signal(selection: Selection) -> str:
    if withheld(selection):
        return "Nothing was kept: the limits on the list left every useful column out"
    headline = f"No signal: no column was shown to predict {terms.targets(selection.run)}"
    if not selection.kept:
        return headline
    return f"{headline}, so do not accept this list of {len(selection.kept):,}"


def _selection(selection: Selection, warnings: list[Caution]) -> tuple[str, dict[str, str]]:
    run, estimate, n_kept = selection.run, selection.estimate, len(selection.kept)
    if not n_kept:
        meaning, score = terms.metric_meaning(estimate.metric, run), selection.estimate.written
        within, caveat = " within the limits", "Loosen the limits to get a list."
        if not withheld(selection):
            within = ""
            caveat = (
                f"A weak link can hide in {counted(run.n_rows, 'row')}, so this does not prove "
                "that there is none. Some columns always come first, so any order among them may "
                "be only chance."
            )
        return "", {
            "What was kept": f"None of the {counted(len(selection.columns), 'column')}.",
            "Why": f"{meaning} All the columns together score {score(estimate.all_features)}, and "
            f"{_baseline(selection)} {score(estimate.no_features)}. No list{within} did better "
            "than that by more than chance explains.",
            "How far to rely on it": f"Scores were measured on {HELD_OUT}. {caveat}",
        }
    return _headline(selection), {
        "What was kept": _kept(selection),
        "What that costs": _sentences(*_costs(selection)),
        "How far to rely on it": _sentences(*_reliance(selection, warnings)),
    }


def _headline(selection: Selection) -> str:
    n_kept, target = len(selection.kept), terms.targets(selection.run)
    adjusted = as_list(selection.run.options.get("adjust"))
    beside = f", together with {named(adjusted, 3)}," if adjusted else ""
    headline = (
        f"{n_kept:,} of {len(selection.columns):,} columns{beside} predict{'s' * (n_kept == 1)} "
        f"{target} {_standing(selection.estimate)} all of them"
    )
    if n_kept == len(selection.columns):
        headline = f"Every column was kept to predict {target}"
    return headline + ", but the score falls on the test table" * _falls_on_test(selection.estimate)


def _baseline(selection: Selection) -> str:
    if names := as_list(selection.run.options.get("adjust")):
        return f"a model with only {named(names)}, which every model includes,"
    return "a model with no columns"


def _share_lost(estimate: Estimate) -> float | None:
    """The share of what all columns gain over none that the list gives up, if they gain."""
    gain = estimate.all_features - estimate.no_features
    return (estimate.all_features - estimate.selected) / gain if gain > 0 else None


def _standing(estimate: Estimate) -> str:
    low, high = estimate.loss_interval or (float("nan"), float("nan"))
    share = _share_lost(estimate) or 0.0
    if high < 0:
        return "better than"
    if share <= NEARLY:
        return "about as well as" if share <= AS_GOOD else "nearly as well as"
    return "less well, perhaps by chance, than" if low <= 0 else "less well than"


def _falls_on_test(estimate: Estimate) -> bool:
    return estimate.test is not None and estimate.test.interval[1] < estimate.interval[0]


def _kept(selection: Selection) -> str:
    options, units = selection.run.options, kept_units(selection)
    names = [unit.name for unit in units]
    what = counted(len(selection.kept), "column")
    if len(units) < len(selection.kept):
        what += f", which count as {len(units):,} because a family is kept or dropped whole"
    what += f": {named(names, 5)}." if len(names) <= 5 else f", led by {named(names[:3])}."
    if options.get("k") == len(units):
        why = f"The size was fixed by request, at {options['k']}, and not by the evidence."
    elif "budget" in options:
        why = f"The list was held to a budget of {terms.amount(options['budget'])}, by request."
    elif "k" in options:
        why = f"The request was for {options['k']}, and there were no more to keep."
    elif (method := options.get("method", "auto")) != "auto":
        method = method["object"] if isinstance(method, dict) else method
        why = f"The method was {method}, by request."
    elif lacks_signal(selection):
        why = ""
    else:
        least = "shortest" if selection.cost is None else "cheapest"
        margin = f"within {options['tolerance']} of" if "tolerance" in options else "close to"
        why = f"This is the {least} list found that scores {margin} the best."
    forced = [name for name in as_list(options.get("keep")) if isinstance(name, str)]
    price = known(selection.cost) and f"Its price is {terms.amount(selection.cost)}."
    return _sentences(what, why, forced and f"Kept by request: {named(forced)}.", price)


def _costs(selection: Selection) -> list[str]:
    estimate, score = selection.estimate, selection.estimate.written
    share = _share_lost(estimate)
    if lacks_signal(selection):
        cost = "There is nothing to lose: chance could explain any lead over no columns."
    elif share is None or share <= 0:
        cost = "Nothing: the list predicts at least as well as all the columns."
    else:
        part = "Under 1%" if share < 0.01 else "All" if share >= 1 else f"About {share:.0%}"
        by_chance = estimate.loss_interval and estimate.loss_interval[0] <= 0
        ending = ", a loss that could be chance." if by_chance else "."
        cost = f"{part} of the predictive power of all the columns{ending}"
    each = ", ".join(f"'{name}' {score(s)}" for name, s in islice(estimate.by_target.items(), 8))
    each += ", …" * (len(estimate.by_target) > 8)
    return [
        cost,
        terms.metric_meaning(estimate.metric, selection.run),
        f"The list scores {score(estimate.selected)}, all the columns "
        f"{score(estimate.all_features)}, and {_baseline(selection)} "
        f"{score(estimate.no_features)}.",
        each and f"By target, the list scores: {each}.",
    ]


def _reliance(selection: Selection, warnings: list[Caution]) -> list[str]:
    estimate, score, said = selection.estimate, selection.estimate.written, []
    if any(warning.kind == "leak" for warning in warnings):
        said.append("Not at all while a leak is possible, since one makes every score too good.")
    elif lacks_signal(selection):
        said.append("Not at all: some columns always come first, even in pure noise.")
    elif warnings:
        said.append(f"Settle the warning{'s' * (len(warnings) > 1)} first.")
    opening = "As it stands, the score is" if said else "On new rows like these, expect"
    said.append(
        f"{opening} {score.span(*estimate.interval)} ({INTERVAL}). That was measured on "
        f"{HELD_OUT} and which had no say in the choice."
    )
    if (test := estimate.test) is not None:
        said.append(
            f"On the test table, scored once after the choice, it got {score(test.selected)} "
            f"({score.span(*test.interval)})"
            + (": clearly lower, so plan on that figure." if _falls_on_test(estimate) else ".")
        )
    units = kept_units(selection)
    steady = sum(unit.first.frequency >= STEADY for unit in units)
    how_many = f"{steady or 'none'} of the {len(units):,}"
    if steady == len(units):
        how_many = {1: "the same column", 2: "both"}.get(steady, f"all {steady:,}")
    said.append(
        "The choice was repeated on different parts of the table, called folds, and "
        f"{how_many} came up in at least {STEADY:.0%} of them."
    )
    return said


def _ranking(ranking: Ranking) -> tuple[str, dict[str, str]]:
    scored = [name for name, grade in zip(ranking.names, ranking.grades, strict=True) if grade]
    leaders, n_methods = scored[:3], len(ranking.methods)
    headline = (
        f"{named(leaders) or 'No column'} rank{'s' * (len(leaders) < 2)} highest for "
        f"{terms.targets(ranking.run)}"
    )
    grades = ", ".join(f"{ranking.grades.count(g):,} {g}" for g in terms.GRADES)
    unscored = len(ranking.names) - len(scored)
    points = {
        "What was done": _sentences(
            f"{counted(n_methods, 'method')} put {counted(len(scored), 'column')} in order, by how "
            f"closely each is linked to the target. The grades are {grades}.",
            unscored and f"{counted(unscored, 'other column')} had no score.",
            terms.GRADE,
        )
    }
    if n_methods > 1 and known(agreement := ranking.agreement):
        how = "Closely" if agreement >= 0.7 else "Partly" if agreement >= 0.4 else "Poorly"
        points["How far the methods agree"] = (
            f"{how}: {agreement:z.2f}, where 1 is the same order and 0 is unrelated orders."
        )
    points["What it does not show"] = (
        "Some columns come first even in pure noise, and two high ones may say the same thing. "
        "To learn which are worth keeping, run featsift select."
    )
    return headline, points


def standing_of(entry: Entry) -> str:
    """How a list fares against the first of a comparison."""
    if entry.difference_low > 0:
        return "better"
    return "worse" if entry.difference_high < 0 else "no clear difference"


def _comparison(comparison: Comparison) -> tuple[str, dict[str, str]]:
    first, *others = comparison.entries
    others.sort(key=lambda entry: -entry.difference)
    better, worse = (
        [entry.name for entry in others if standing_of(entry) == word]
        for word in ("better", "worse")
    )
    target, score = terms.targets(comparison.run), comparison.written
    if better:
        verb = "predicts" if len(better) == 1 else "predict"
        headline = f"{named(better)} {verb} {target} better than '{first.name}'"
    elif others and len(worse) == len(others):
        headline = f"'{first.name}' predicts {target} better than {named(worse)}"
    else:
        headline = f"No list predicts {target} clearly better than '{first.name}'"
    scores = ", ".join(
        f"'{entry.name}' ({counted(len(entry.columns), 'column')}) {score(entry.score)}"
        for entry in comparison.entries
    )
    return headline, {
        "How the lists score": f"{terms.metric_meaning(comparison.metric, comparison.run)} "
        f"The lists score: {scores}.",
        "How far to rely on it": f"Every list was scored on the same {HELD_OUT}. Each difference "
        f"comes with {INTERVAL}, and is clear only if that leaves out 0. A list that was itself "
        "chosen on these rows scores better here than it will on new ones.",
    }
