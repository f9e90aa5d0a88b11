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
    def replacements(self) -> list[str]:
        """The columns that carry one of its members."""
        return list(dict.fromkeys(name for column in self.members for name in column.stand_ins))

    @property
    def interval(self) -> tuple[float | None, float | None, float | None]:
        return self.first.worth_low, self.first.worth, self.first.worth_high


def kept_units(selection: Selection) -> list[Unit]:
    """The list, in its order."""
    columns = {column.name: column for column in selection.columns}
    return _units([columns[name] for name in selection.kept if name in columns])


def close_units(selection: Selection) -> list[Unit]:
    """The best of the columns that would add to the list, and were cut from it."""
    cut = [column for column in selection.columns if column.verdict == "cut"]
    cut.sort(key=lambda column: -column.worth if known(column.worth) else float("inf"))
    return _units(cut)[:MOST_CLOSE]


def _units(columns: list[Column]) -> list[Unit]:
    families = defaultdict(list)
    for column in columns:
        families[column.family is None, column.family or column.name].append(column)
    return [Unit(members) for members in families.values()]
