"""The options that several commands share. A field has the name of the library's keyword."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter, Token

from featsift.errors import InputError


def split(text: str) -> list[str]:
    """The items of a list with commas."""
    return [part.strip() for part in text.split(",") if part.strip()]


def _items(_: Any, tokens: Sequence[Token]) -> list[str] | None:
    """One value is a list with commas. Repeating a flag gives each value whole."""
    values = [token.value for token in tokens]
    return (split(values[0]) if len(values) == 1 else list(filter(str.strip, values))) or None


Flag = Annotated[bool, Parameter(negative=(), show_default=False)]
Data = Annotated[str, Parameter(allow_leading_hyphen=True)]
Model = Literal["boosting", "lightgbm", "linear", "scorecard"]
Repeated = Annotated[
    list[str] | None, Parameter(negative=(), allow_leading_hyphen=True, json_list=False)
]
Names = Annotated[Repeated, Parameter(converter=_items)]

TARGET, COLUMNS, MODEL, FILE, RUN = map(
    Group.create_ordered,
    ["The target", "Rows and columns", "Scoring", "Reading the file", "Running"],
)


def keywords(*groups: Any) -> dict[str, Any]:
    """The library's keywords for these groups of options."""
    given = {name: value for group in groups for name, value in vars(group).items()}
    for role in "groups", "time":
        if given.pop(f"no_{role}", False):
            if given[role] is not None:
                raise InputError(f"give --{role} or --no-{role}, but not both")
            given[role] = False
    return given


@Parameter(name="*", group=FILE)
@dataclass(frozen=True, kw_only=True)
class Reading:
    missing: Names = None
    """More spellings of a missing value, such as --missing=-200,-99.9 for two."""
    encoding: str | None = None
    """The text encoding. By default it is detected."""
    delimiter: str | None = None
    """The character between cells. By default it is detected."""
    decimal: str | None = None
    """The decimal mark, a point or a comma, where the file leaves it open."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """Whether 03/04/05 is day first, month first or year first."""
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

        given: dict[str, Any] = vars(self) | {"missing": tuple(self.missing or ())}
        return ReadOptions(**given)


@Parameter(name="*", group=TARGET)
@dataclass(frozen=True, kw_only=True)
class Outcome:
    y: Annotated[Repeated, Parameter(name="--target")] = None
    """The column to predict. Repeat the flag for several. A libsvm file marks its own."""
    task: str | None = None
    """The kind of target, such as classification, regression or count. By default inferred."""
    positive: Data | None = None
    """The class that counts as yes. By default 1 or true, or else the rarer class."""
    event: str | None = None
    """The column that says whether the event happened, where the target is a censored time."""
    exposure: str | None = None
    """The column of how long, or over how much, each count was taken."""


@Parameter(name="*", group=COLUMNS)
@dataclass(frozen=True, kw_only=True)
class Candidates:
    keep: Names = None
    """Columns to keep whatever the evidence, as a,b. Repeat the flag for names with commas."""
    drop: Names = None
    """Columns to leave out."""


@Parameter(name="*", group=COLUMNS)
@dataclass(frozen=True, kw_only=True)
class Roles:
    adjust: Names = None
    """Columns that are in every model and test, and never candidates."""
    categorical: Names = None
    """Columns whose numbers are really labels."""
    groups: str | None = None
    """The column whose rows must stay in one fold, such as a patient. By default it is inferred."""
    no_groups: Flag = False
    """Infer no groups."""
    time: str | None = None
    """The column that orders the rows. No model sees a later row than it scores."""
    no_time: Flag = False
    """Infer no order of the rows."""
    sample_weight: Annotated[str | None, Parameter(name="--weights")] = None
    """The column of how much each row matters. Its scale does not count."""
    repeats: str | None = None
    """The column of how many identical rows each row stands for."""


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


@Parameter(name="*", group=RUN)
@dataclass(frozen=True, kw_only=True)
class Machine:
    n_jobs: Annotated[int | None, Parameter(name="--jobs")] = None
    """How many cores to use. By default all."""
    memory_limit: str | None = None
    """How much of a large file to hold at a time, such as 2GB. By default 1GB."""
    scheduler: str | None = None
    """The address of a Dask scheduler whose workers do the work."""
    progress: bool | None = None
    """Show progress. By default on in a terminal."""


@Parameter(name="*", group=RUN)
@dataclass(frozen=True, kw_only=True)
class Running(Machine):
    random_state: Annotated[int, Parameter(name="--seed")] = 0
    """The same seed gives the same result."""


OUTCOME, CANDIDATES, ROLES, SCORING = Outcome(), Candidates(), Roles(), Scoring()
READING, MACHINE, RUNNING = Reading(), Machine(), Running()
