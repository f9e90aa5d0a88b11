"""The result of `select`, and its file."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from featsift.atomic import PathLike, refuse_overwrite, whole_file
from featsift.errors import InputError
from featsift.records.baseline import Baseline
from featsift.records.evidence import Curve, Evidence
from featsift.records.metrics import ScoreFormat, metric_label
from featsift.records.plain import from_plain, to_json
from featsift.records.ranking import Ranking
from featsift.records.run import Finding, Run

if TYPE_CHECKING:
    import polars as pl

FORMAT_VERSION = 2
# Version 2 only adds keys, so the migration from 1 is that each takes its default.
READABLE = (1, 2)


@dataclass(frozen=True)
class Estimate:
    """Held-out scores. Nothing that was chosen with the target saw the rows that scored it.

    ``selected`` is the score of the whole procedure, with its 95% ``interval``. ``all_features``
    and ``no_features`` are those of the same model with every usable column, and with none.
    ``loss`` is the first less ``selected``, with its paired ``loss_interval``. ``test`` holds the
    list's scores on the test table, and ``by_target`` the score of each of several targets.
    """

    metric: str
    selected: float
    interval: list[float]
    all_features: float
    no_features: float
    loss: float | None = None
    loss_interval: list[float] | None = None
    test: Estimate | None = None
    by_target: dict[str, float] = field(default_factory=dict)

    @property
    def label(self) -> str:
        """The metric's name as people write it."""
        return metric_label(self.metric)

    @property
    def written(self) -> ScoreFormat:
        """Writes a score of this metric, with the digits that its units need."""
        return ScoreFormat.of(self.metric, [self.selected, self.all_features, self.no_features])


@dataclass(frozen=True)
class Column:
    """One column's verdict: kept, cut, redundant, uninformative or excluded.

    ``frequency`` is the share of folds that kept it. ``stand_ins`` names the columns that carry
    its information. ``worth`` is the held-out score that the list loses without it, or gains with
    it, within ``worth_low`` and ``worth_high``. ``direction`` is up, down or mixed for an ordered
    column. ``drift`` is its population stability index in the test table. Worth and ``cost`` are
    those of its ``family``, if it has one.
    """

    name: str
    kind: str
    verdict: str
    reason: str
    frequency: float = 0.0
    stand_ins: list[str] = field(default_factory=list)
    worth: float | None = None
    worth_low: float | None = None
    worth_high: float | None = None
    direction: str | None = None
    family: str | None = None
    drift: float | None = None
    cost: float | None = None


@dataclass(frozen=True, repr=False)
class Selection:
    """Which columns matter, how sure that is, and what dropping the rest costs.

    Attributes
    ----------
    kept : list of str
        The chosen columns, in order of worth. Empty when the table holds no signal.
    estimate : Estimate
    findings : list of Finding
    columns : list of Column
        Every column but the target, in the order of the input.
    run : Run
    curve : Curve or None
        The held-out score against the number of columns.
    stability : float or None
        Nogueira's index of how alike the folds' lists were: 1 for the same, 0 for chance.
    ranking : Ranking or None
        A few methods side by side, for the top columns.
    evidence : Evidence
    cost : float or None
        What the list costs, if columns have costs.
    baselines : list of Baseline
        Summaries of the kept columns, against which drift is measured.
    """

    kept: list[str]
    estimate: Estimate
    findings: list[Finding]
    columns: list[Column]
    run: Run
    curve: Curve | None = None
    stability: float | None = None
    ranking: Ranking | None = None
    evidence: Evidence = field(default_factory=Evidence)
    cost: float | None = None
    baselines: list[Baseline] = field(default_factory=list)

    @property
    def task(self) -> str:
        return self.run.task

    @property
    def table(self) -> pl.DataFrame:
        """A polars table with a row for each of `columns`."""
        import polars as pl

        schema: dict[str, Any] = dict.fromkeys(("name", "kind", "verdict", "reason"), pl.String)
        schema |= {"frequency": pl.Float64, "stand_ins": pl.List(pl.String)}
        schema |= dict.fromkeys(("worth", "worth_low", "worth_high"), pl.Float64)
        schema |= {"direction": pl.String, "family": pl.String, "drift": pl.Float64}
        cells = {key: [getattr(column, key) for column in self.columns] for key in schema}
        return pl.DataFrame(cells, schema=schema)

    @property
    def verdict(self) -> str:
        """The result in a sentence."""
        estimate, total, written = self.estimate, len(self.columns), self.estimate.written
        everything = f"all columns {written(estimate.all_features)}"
        if not self.kept:
            nothing = f"{estimate.label} {written(estimate.no_features)} with none"
            what = "Nothing kept" if withheld(self) else "No signal"
            return f"{what}: 0 of {total:,} columns; {nothing}; {everything}"
        low, high = map(written, estimate.interval)
        score = f"{estimate.label} {written(estimate.selected)} [{low}, {high}]"
        return f"{len(self.kept):,} of {total:,} columns: {score}; {everything}"

    def to_json(self) -> str:
        """The text of selection.json."""
        return to_json({"format_version": FORMAT_VERSION, **vars(self)})

    def save(self, path: PathLike) -> None:
        """Write selection.json, whole or not at all."""
        refuse_overwrite(path, [self.run.source] if self.run.source else [])
        with whole_file(path) as scratch:
            scratch.write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a selection.json."""
        name = repr(os.fspath(path))
        try:
            plain = json.loads(Path(path).read_bytes())
            version = plain["format_version"]
            if version in READABLE:
                return from_plain(cls, plain)
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror}") from error
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise InputError(f"{name} is not a selection.json written by featsift") from error
        raise InputError(
            f"{name} has format_version {version!r}, and this featsift reads {FORMAT_VERSION}; "
            "upgrade featsift"
        )

    def __repr__(self) -> str:
        return f"<Selection: {self.verdict}>"


def withheld(selection: Selection) -> bool:
    """Whether the list is empty for a limit, such as a budget, and not for want of signal."""
    return not selection.kept and any(each.kind == "large_loss" for each in selection.findings)
