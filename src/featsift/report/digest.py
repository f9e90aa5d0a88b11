"""A result's first rows as plain text, for the terminal and the notebook."""

from collections import Counter
from dataclasses import dataclass, field

from featsift.records import Comparison, Ranking, Scores, Selection
from featsift.report import terms
from featsift.report.cautions import Result, doubted
from featsift.report.judgement import DRIFT, standing_of
from featsift.report.terms import MARK, known, number
from featsift.report.worth import Unit, close_units, kept_units


@dataclass(frozen=True)
class Digest:
    """A short table, which may be only its caption. ``numeric`` names the headings of figures."""

    headings: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    numeric: list[str] = field(default_factory=list)
    caption: str = ""
    left_out: int = 0


def digests(result: Result | Scores, most: int) -> list[Digest]:
    """The tables that follow the judgement, each with at most ``most`` rows."""
    if isinstance(result, Selection):
        return _selection(result, most)
    if isinstance(result, Ranking):
        return [_ranking(result, most)]
    if isinstance(result, Comparison):
        return [_comparison(result)]
    return [_scores(result, most)]


def _digest(
    columns: dict[str, list[str]], numeric: list[str], caption: list[str], left_out: int = 0
) -> Digest:
    """The table of those columns that hold something."""
    filled = {key: cells for key, cells in columns.items() if set(cells) - {"", terms.BLANK}}
    rows = [list(row) for row in zip(*filled.values(), strict=True)]
    if any(row[0].endswith(MARK) for row in rows):
        caption = [*caption, f"{MARK.strip()} marks what a warning names."]
    return Digest(list(filled), rows, numeric, " ".join(filter(None, caption)), max(left_out, 0))


def _selection(selection: Selection, most: int) -> list[Digest]:
    kept, close, tables = kept_units(selection), close_units(selection), []
    if kept:
        caption = [
            terms.WORTH * any(known(unit.first.worth) for unit in kept),
            terms.direction_meaning(selection.run) * any(unit.direction for unit in kept),
            terms.DRIFT_MEANING * any(known(unit.drift) for unit in kept),
        ]
        tables.append(_units("kept", kept, selection, caption, most))
    if close:
        tables.append(_units("cut", close, selection, [terms.WORTH_IF_ADDED], most))
    counts = Counter(column.verdict for column in selection.columns if column.verdict != "kept")
    if others := ", ".join(f"{count:,} {verdict}" for verdict, count in sorted(counts.items())):
        tables.append(Digest(caption=f"Not kept: {others}"))
    return tables


def _units(
    heading: str, units: list[Unit], selection: Selection, caption: list[str], most: int
) -> Digest:
    shown, marked, score = units[:most], doubted(selection), selection.estimate.written
    firsts = [unit.first for unit in shown]

    def name(unit: Unit) -> str:
        size = f" ({terms.counted(len(unit.members), 'column')})" if unit.first.family else ""
        return unit.name + size + MARK * any(each.name in marked for each in unit.members)

    columns = {
        heading: [name(unit) for unit in shown],
        "worth": [score(column.worth) for column in firsts],
        "95% interval": [
            score.span(c.worth_low, c.worth_high) if known(c.worth) else "" for c in firsts
        ],
        "direction": [unit.direction or "" for unit in shown],
        "folds": [number(column.frequency, ".0%") for column in firsts],
        "price": [terms.amount(column.cost) for column in firsts],
        "drift": [number(unit.drift, ".2f") for unit in shown],
        "could be replaced by": [
            ", ".join(unit.replacements[:3]) + ", …" * (len(unit.replacements) > 3)
            for unit in shown
        ],
    }
    numeric = ["worth", "95% interval", "folds", "price", "drift"]
    return _digest(columns, numeric, caption, len(units) - most)


def _ranking(ranking: Ranking, most: int) -> Digest:
    marked = doubted(ranking)
    figures = {"rsr": [number(value, ".2f") for value in ranking.rsr[:most]]}
    for method, values in (ranking.statistics or ranking.scaled).items():
        figures[method.replace("_", " ")] = terms.statistics(values[:most])
    columns = {
        "name": [name + MARK * (name in marked) for name in ranking.names[:most]],
        "grade": ranking.grades[:most],
    }
    what = "own statistic" if ranking.statistics else "strength, from 0 to 1"
    caption = [f"Under each method is its {what}.", terms.RSR]
    return _digest(columns | figures, list(figures), caption, len(ranking.names) - most)


def _comparison(comparison: Comparison) -> Digest:
    entries, marked, score = comparison.entries, doubted(comparison), comparison.written
    first, *others = entries
    figures = {
        "columns": [number(len(entry.columns)) for entry in entries],
        comparison.label: [score(entry.score) for entry in entries],
        "difference": ["", *(score.signed(entry.difference) for entry in others)],
        "95% interval": ["", *(score.span(e.difference_low, e.difference_high) for e in others)],
    }
    names = [entry.name + MARK * (not marked.isdisjoint(entry.columns)) for entry in entries]
    standings = {f"against {first.name}": ["", *map(standing_of, others)]}
    return _digest({"list": names} | figures | standings, list(figures), [])


def _scores(scores: Scores, most: int) -> Digest:
    table, columns = scores.table.head(most), {}
    for series in table:
        if series.dtype.is_float():
            columns[series.name] = [number(value, ".4g") for value in series]
        else:
            columns[series.name] = [number(v) if isinstance(v, int) else str(v) for v in series]
    numeric = [series.name for series in table if series.dtype.is_numeric()]
    caption = [terms.DRIFT_MEANING * (scores.method == DRIFT)]
    return _digest(columns, numeric, caption, len(scores) - most)
