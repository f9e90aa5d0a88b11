"""Findings in plain words, each warning with the run that settles it."""

import re
from dataclasses import dataclass, replace
from typing import Any

from featsift.records import Comparison, Finding, Ranking, Run, Selection
from featsift.report.reproduce import as_list, recipe
from featsift.report.terms import named

Result = Selection | Ranking | Comparison

# For each kind of finding, gravest first: its title, and for a warning what it comes to.
KINDS = {
    "leak": ("Possible leak", "{columns} may give the answer away"),
    "no_signal": ("No signal", "no column was shown to predict the target"),
    "sentinel": ("Suspect values", "a code for missing may have been read as a real value"),
    "drift": ("Drift", "{columns} changed in the test table"),
    "large_loss": ("Large loss", "it predicts clearly worse than all the columns do"),
    "rare_class": ("Rare outcome", "an outcome has too few rows to be scored well"),
    "unstable": ("Unsteady list", "other rows would give other columns"),
    "dominant": ("One column dominates", ""),
    "time_order": ("Rows in time order", ""),
    "repeated_key": ("Rows in groups", ""),
    "duplicate_rows": ("Copied rows", ""),
    "identifier": ("Identifiers left out", ""),
}
LIMITS_ON_SIZE = ("k", "budget", "tolerance", "method", "fdr")


@dataclass(frozen=True)
class Caution:
    """A finding for its reader. ``advice`` introduces ``command``, which may be empty."""

    kind: str
    title: str
    gist: str
    message: str
    columns: list[str]
    advice: str = ""
    command: str = ""


def cautions(result: Result, severity: str) -> list[Caution]:
    """The result's warnings or its notes, gravest first."""
    place = {kind: i for i, kind in enumerate(KINDS)}
    found = [finding for finding in result.findings if finding.severity == severity]
    found.sort(key=lambda finding: place.get(finding.kind, len(place)))
    return [_caution(finding, result) for finding in found]


def doubted(result: Result) -> set[str]:
    """The columns that a warning names, without the target."""
    run = result.run
    warnings = (finding for finding in result.findings if finding.severity == "warning")
    return {name for finding in warnings for name in finding.columns} - {run.target, *run.targets}


def _caution(finding: Finding, result: Result) -> Caution:
    title, gist = KINDS.get(finding.kind, (finding.kind.replace("_", " ").capitalize(), ""))
    gist = gist.format(columns=named(finding.columns, 3)) or title.lower()
    caution = Caution(finding.kind, title, gist, finding.message, finding.columns)
    if finding.severity != "warning":
        return caution
    advice, run = _remedy(finding, result)
    if run is None:
        return replace(caution, advice=f"{advice}." if advice else "")
    steps = recipe(result, run)
    return replace(caution, advice=f"{advice}:", command=steps.command or steps.call)


def _remedy(finding: Finding, result: Result) -> tuple[str, Run | None]:
    """What to do about a warning, and the run that does it if one can."""
    run, options = result.run, result.run.options
    them = "it" if len(finding.columns) == 1 else "them"
    match finding.kind:
        case "leak":
            ask = (
                f"Ask whoever knows the data. Unless you will have {them} at the time of predicting"
            )
            return f"{ask}, run without {them}", _without(run, finding.columns)
        case "drift":
            ask = "Find out what changed. Unless that is harmless"
            return f"{ask}, run without {them}", _without(run, finding.columns)
        case "sentinel" if code := re.search(r"--missing=(-?\d+)", finding.message):
            reading = run.reading | {"missing": [*as_list(run.reading.get("missing")), code[1]]}
            return "If it is such a code, read it as missing", replace(run, reading=reading)
        case "rare_class" if len(run.classes) > 2 and all(map(_is_number, run.classes)):
            advice = "If the classes are really amounts, predict them as numbers"
            return advice, _with(run, task="regression", positive=None)
        case "rare_class":
            return "Change the table as that says, and run again", None
        case "large_loss" if any(key in options for key in LIMITS_ON_SIZE):
            advice = "Unless a short list is worth that loss, lift the limit on it"
            return advice, _with(run, **dict.fromkeys(LIMITS_ON_SIZE))
        case "large_loss":
            return "Unless a short list is worth that loss, allow none", _with(run, tolerance=0)
        case "unstable" if options.get("method") != "stability":
            return "Keep the columns that are chosen steadily", _with(
                run, method="stability", fdr=None
            )
        case "unstable":
            return "Add rows, and run again", None
        case "no_signal":
            other = None if options.get("model") == "linear" else "linear"
            advice = "Try another model. If it finds nothing, you need more rows or other columns"
            return advice, _with(run, model=other)
    return "", None


def _with(run: Run, **changes: Any) -> Run:
    """The run with other options. None puts one back to its default."""
    options = {key: value for key, value in (run.options | changes).items() if value is not None}
    return replace(run, options=options)


def _without(run: Run, columns: list[str]) -> Run:
    """The run in which these columns take no part."""

    def others(names: Any) -> list[Any]:
        return [name for name in as_list(names) if name not in columns]

    if lists := run.options.get("lists"):
        return _with(run, lists={name: others(names) for name, names in lists.items()})
    changes = {key: others(run.options.get(key)) or None for key in ("keep", "adjust")}
    return _with(run, drop=[*others(run.options.get("drop")), *columns], **changes)


def _is_number(label: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.\d*)?", label))
