"""The options that several commands share."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from featsift.errors import InputError

Flag = Annotated[bool, Parameter(negative=(), show_default=False)]
Data = Annotated[str, Parameter(allow_leading_hyphen=True)]
Model = Literal["boosting", "lightgbm", "linear", "scorecard"]
Names = Annotated[
    list[str],
    Parameter(negative=(), allow_leading_hyphen=True, json_list=False, show_default=False),
]

TARGET, COLUMNS, MODEL, FILE, RUN = map(
    Group.create_ordered,
    ["The target", "Rows and columns", "Scoring", "Reading the file", "Running"],
)


def split(values: list[str]) -> list[str]:
    """One value is a list with commas. Repeating a flag gives each value whole."""
    parts = values[0].split(",") if len(values) == 1 else values
    return [part.strip() if len(values) == 1 else part for part in parts if part.strip()]


@Parameter(name="*", group=FILE)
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
    transpose: Annotated[bool | None, Parameter(negative=())] = None
    """The file has a row for each variable, such as a gene, and a column for each sample."""
    join: str | None = None
    """A second table, whose rows are matched to these by the first column of each."""

    def options(self) -> Any:
        from featsift.files import ReadOptions

        given: dict[str, Any] = vars(self) | {"missing": tuple(split(self.missing))}
        return ReadOptions(**given)


@Parameter(name="*", group=TARGET)
@dataclass(frozen=True, kw_only=True)
class Outcome:
    target: Names = field(default_factory=list)
    """The column to predict. Repeat the flag for several. A libsvm file marks its own."""
    task: str | None = None
    """The kind of target, such as classification, regression or count. By default inferred."""
    positive: Data | None = None
    """The class that counts as yes. By default 1 or true, or else the rarer class."""
    event: str | None = None
    """The column that says whether the event happened, where the target is a censored time."""
    exposure: str | None = None
    """The column of how long, or over how much, each count was taken."""

    def keywords(self) -> dict[str, Any]:
        given: dict[str, Any] = dict(vars(self))
        names = given.pop("target")
        return {"y": names[0] if len(names) == 1 else names or None, **given}


@Parameter(name="*", group=COLUMNS)
@dataclass(frozen=True, kw_only=True)
class Candidates:
    keep: Names = field(default_factory=list)
    """Columns to keep whatever the evidence, as a,b. Repeat the flag for names with commas."""
    drop: Names = field(default_factory=list)
    """Columns to leave out."""

    def keywords(self) -> dict[str, Any]:
        return {name: split(names) or None for name, names in vars(self).items()}


@Parameter(name="*", group=COLUMNS)
@dataclass(frozen=True, kw_only=True)
class Roles:
    adjust: Names = field(default_factory=list)
    """Columns that are in every model and test, and never candidates."""
    categorical: Names = field(default_factory=list)
    """Columns whose numbers are really labels."""
    groups: str | None = None
    """The column whose rows must stay in one fold, such as a patient. By default it is inferred."""
    no_groups: Flag = False
    """Infer no groups."""
    time: str | None = None
    """The column that orders the rows. No model sees a later row than it scores."""
    no_time: Flag = False
    """Infer no order of the rows."""
    weights: str | None = None
    """The column of how much each row matters. Its scale does not count."""
    repeats: str | None = None
    """The column of how many identical rows each row stands for."""

    def keywords(self) -> dict[str, Any]:
        return {
            "adjust": split(self.adjust) or None,
            "categorical": split(self.categorical) or None,
            "groups": _or_refused("groups", self.groups, self.no_groups),
            "time": _or_refused("time", self.time, self.no_time),
            "sample_weight": self.weights,
            "repeats": self.repeats,
        }


def _or_refused(role: str, column: str | None, refused: bool) -> str | bool | None:
    if refused and column is not None:
        raise InputError(f"give --{role} or --no-{role}, but not both")
    return False if refused else column


@Parameter(name="*", group=MODEL)
@dataclass(frozen=True, kw_only=True)
class Scoring:
    model: Model = "boosting"
    """The model that a list is for."""
    scoring: str | None = None
    """A scikit-learn scorer's name. By default AUC for classes and R² for numbers."""
    cv: int | None = None
    """The number of folds. By default 5."""
    max_rows: int = 50_000
    """A taller table is sampled down to about this many rows."""

    def keywords(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if value != getattr(Scoring, name)
        }


@Parameter(name="*", group=RUN)
@dataclass(frozen=True, kw_only=True)
class Machine:
    jobs: int | None = None
    """How many cores to use. By default all."""
    memory_limit: str | None = None
    """How much of a large file to hold at a time, such as 2GB. By default 1GB."""
    scheduler: str | None = None
    """The address of a Dask scheduler whose workers do the work."""
    progress: bool | None = None
    """Show progress. By default on in a terminal."""

    def keywords(self) -> dict[str, Any]:
        return {"n_jobs": self.jobs, "memory_limit": self.memory_limit, "progress": self.progress}


@Parameter(name="*", group=RUN)
@dataclass(frozen=True, kw_only=True)
class Running(Machine):
    seed: int = 0
    """The same seed gives the same result."""

    def keywords(self) -> dict[str, Any]:
        return {"random_state": self.seed, **super().keywords()}


OUTCOME, CANDIDATES, ROLES, SCORING = Outcome(), Candidates(), Roles(), Scoring()
READING, MACHINE, RUNNING = Reading(), Machine(), Running()
