"""The options that several commands share."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from cyclopts import Parameter

Names = Annotated[list[str], Parameter(negative=(), allow_leading_hyphen=True, json_list=False)]


def split(values: list[str]) -> list[str]:
    """One value is a list with commas. Repeating a flag gives each value whole."""
    parts = values[0].split(",") if len(values) == 1 else values
    return [part.strip() if len(values) == 1 else part for part in parts if part.strip()]


@Parameter(name="*", group="Reading the file")
@dataclass(frozen=True, kw_only=True)
class Reading:
    missing: Names = field(default_factory=list)
    """More spellings of a missing value, such as --missing=-200."""
    encoding: str | None = None
    """The text encoding. By default it is detected."""
    delimiter: str | None = None
    """The character between cells. By default it is detected."""
    decimal: str | None = None
    """The decimal mark, a point or a comma, where the file leaves it open."""
    date_order: Literal["dmy", "mdy"] | None = None
    """Whether 03/04/2026 is day first or month first."""
    header: bool | None = None
    """Whether the first row holds names."""
    sheet: str | None = None
    """The workbook's sheet."""

    def options(self) -> Any:
        from featsift.files import ReadOptions

        given: dict[str, Any] = vars(self) | {"missing": tuple(split(self.missing))}
        return ReadOptions(**given)


@Parameter(name="*", group="Rows and columns")
@dataclass(frozen=True, kw_only=True)
class Roles:
    keep: Names = field(default_factory=list)
    """Columns to keep whatever the evidence, as a,b. Repeat the flag for names with commas."""
    drop: Names = field(default_factory=list)
    """Columns to leave out."""
    categorical: Names = field(default_factory=list)
    """Columns whose numbers are really labels."""
    task: Literal["classification", "regression"] | None = None
    """By default it is inferred from the target."""
    groups: str | None = None
    """The column whose rows must stay in one fold, such as a patient."""
    time: str | None = None
    """The column that orders the rows. No model sees a later row than it scores."""
    weights: str | None = None
    """The column of row weights."""

    def keywords(self) -> dict[str, Any]:
        lists = {
            name: split(getattr(self, name)) or None for name in ("keep", "drop", "categorical")
        }
        return lists | {
            "task": self.task,
            "groups": self.groups,
            "time": self.time,
            "sample_weight": self.weights,
        }


@Parameter(name="*", group="Running")
@dataclass(frozen=True, kw_only=True)
class Running:
    seed: int = 0
    """The same seed gives the same result."""
    jobs: int | None = None
    """How many cores to use. By default all."""
    memory_limit: str | None = None
    """How much of a large file to hold at a time, such as 2GB. By default 1GB."""
    scheduler: str | None = None
    """The address of a Dask scheduler whose workers do the work."""
    progress: bool | None = None
    """Show progress. By default on in a terminal."""

    def keywords(self) -> dict[str, Any]:
        return {
            "random_state": self.seed,
            "n_jobs": self.jobs,
            "memory_limit": self.memory_limit,
            "progress": self.progress,
        }
