"""What each column or family is worth, as the page, the terminal and the plot list it."""

from collections import defaultdict
from dataclasses import dataclass

from featsift.records import Column, Selection
from featsift.report.terms import known

MOST_CLOSE = 10


@dataclass(frozen=True)
class Unit:
    """A column, or a family of them, which has one worth and one cost."""

    members: list[Column]
    replacements: list[str]

    @property
    def first(self) -> Column:
        return self.members[0]

    @property
    def name(self) -> str:
        return self.first.family or self.first.name

    @property
    def direction(self) -> str | None:
        return self.first.direction if len(self.members) == 1 else None

    @property
    def drift(self) -> float | None:
        """That of the member which drifted most."""
        return max((column.drift for column in self.members if known(column.drift)), default=None)

    @property
    def interval(self) -> tuple[float | None, float | None, float | None]:
        return self.first.worth_low, self.first.worth, self.first.worth_high


def kept_units(selection: Selection) -> list[Unit]:
    """The list, in its order."""
    columns, carried = {column.name: column for column in selection.columns}, defaultdict(list)
    for column in selection.columns:
        # A file of format 1 names the nearest kept column even where that carries nothing.
        is_carried = column.verdict == "redundant" and "adds too little" not in column.reason
        if is_carried and len(column.stand_ins) == 1:
            carried[column.stand_ins[0]].append(column.name)
    units = []
    for members in _by_family([columns[name] for name in selection.kept if name in columns]):
        others = (name for each in members for name in each.stand_ins or carried[each.name])
        units.append(Unit(members, list(dict.fromkeys(others))))
    return units


def close_units(selection: Selection) -> list[Unit]:
    """The best of the columns that would add to the list, and were cut from it."""
    cut = [column for column in selection.columns if column.verdict == "cut"]
    cut.sort(key=lambda column: -column.worth if known(column.worth) else float("inf"))
    return [Unit(members, []) for members in _by_family(cut)[:MOST_CLOSE]]


def _by_family(columns: list[Column]) -> list[list[Column]]:
    families = defaultdict(list)
    for column in columns:
        families[column.family is None, column.family or column.name].append(column)
    return list(families.values())
