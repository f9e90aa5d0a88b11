"""The result of `select`, and its file."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featsift.atomic import PathLike, refuse_overwrite, whole_file
from featsift.errors import InputError
from featsift.results.evidence import Curve, Evidence
from featsift.results.ranking import Ranking
from featsift.results.records import from_plain, to_json
from featsift.results.run import Finding, Run

if TYPE_CHECKING:
    import polars as pl

FORMAT_VERSION = 1
METRIC_LABELS = {"r2": "R²", "roc_auc": "AUC"}


@dataclass(frozen=True)
class Estimate:
    """Held-out scores. Nothing that was chosen with the target saw the rows that scored it.

    ``selected`` is the score of the whole procedure, with its 95% ``interval``. ``all_features``
    and ``no_features`` are those of the same model with every usable column, and with none.
    """

    metric: str
    selected: float
    interval: list[float]
    all_features: float
    no_features: float

    @property
    def label(self) -> str:
        """The metric's name as people write it."""
        return METRIC_LABELS.get(self.metric, self.metric)


@dataclass(frozen=True)
class Column:
    """One column's verdict: kept, redundant, uninformative or excluded.

    ``frequency`` is the share of folds that kept it. ``stand_ins`` names the columns that carry
    its information.
    """

    name: str
    kind: str
    verdict: str
    reason: str
    frequency: float = 0.0
    stand_ins: list[str] = field(default_factory=list)


@dataclass(frozen=True, repr=False)
class Selection:
    """Which columns matter, how sure that is, and what dropping the rest costs.

    Attributes
    ----------
    kept : list of str
        The chosen columns, best first. Empty when the table holds no signal.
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

    @property
    def task(self) -> str:
        return self.run.task

    @property
    def table(self) -> pl.DataFrame:
        """A polars table of name, kind, verdict, reason, frequency and stand_ins."""
        import polars as pl

        schema: dict[str, Any] = dict.fromkeys(("name", "kind", "verdict", "reason"), pl.String)
        schema |= {"frequency": pl.Float64, "stand_ins": pl.List(pl.String)}
        cells = {key: [getattr(column, key) for column in self.columns] for key in schema}
        return pl.DataFrame(cells, schema=schema)

    @property
    def verdict(self) -> str:
        """The result in a sentence."""
        estimate, total = self.estimate, len(self.columns)
        everything = f"all columns {format_score(estimate.all_features)}"
        if not self.kept:
            nothing = f"{estimate.label} {format_score(estimate.no_features)} with none"
            return f"No signal: 0 of {total:,} columns; {nothing}; {everything}"
        low, high = map(format_score, estimate.interval)
        score = f"{estimate.label} {format_score(estimate.selected)} [{low}, {high}]"
        return f"{len(self.kept):,} of {total:,} columns: {score}; {everything}"

    def transform(self, table: Any) -> Any:
        """The kept columns of a table, in its own order, with rows, values and types untouched."""
        from featsift.data.picking import pick_names

        return pick_names(table, self.kept, [column.name for column in self.columns])

    def to_json(self) -> str:
        """The text of selection.json."""
        return to_json({"format_version": FORMAT_VERSION, **vars(self)})

    def save(self, path: PathLike) -> None:
        """Write selection.json, whole or not at all."""
        refuse_overwrite(path, [self.run.source] if self.run.source else [])
        with whole_file(path) as scratch:
            scratch.write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: PathLike) -> Selection:
        """Read a selection.json."""
        name = repr(os.fspath(path))
        try:
            plain = json.loads(Path(path).read_bytes())
            version = plain["format_version"]
            if version == FORMAT_VERSION:
                return from_plain(cls, plain)
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror}") from error
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise InputError(f"{name} is not a selection.json written by featsift") from error
        raise InputError(
            f"{name} has format_version {version!r}, and this featsift reads {FORMAT_VERSION}; "
            "upgrade featsift"
        )

    def report(self, path: PathLike) -> None:
        """Write the selection as one self-contained HTML page."""
        from featsift.report import write_report

        write_report(self, path)

    def __repr__(self) -> str:
        return f"<Selection: {self.verdict}>"

    def _repr_html_(self) -> str:
        from featsift.report import notebook_html

        return notebook_html(self)


def format_score(score: float) -> str:
    if abs(score) >= 1000:
        return f"{score:,.0f}"
    return f"{round(score, 3) + 0.0:.3f}"
