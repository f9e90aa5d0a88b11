"""Summaries that the pictures are drawn from. None of them holds a row of the table."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Curve:
    """The held-out score at each number of columns, ascending, with its 95% band.

    ``costs`` gives what the list of each size costs, if columns have costs.
    """

    sizes: list[int]
    scores: list[float]
    low: list[float]
    high: list[float]
    costs: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Profile:
    """The target within each range or level of one column.

    Step i has ``labels[i]`` and ``counts[i]`` rows. ``summary[i]`` holds each class's share, in
    the order of ``Run.classes``, a number's three quartiles, a count's rate, the share surviving
    at each of ``Evidence.times``, or the mean of each of ``Run.targets``. ``positions`` gives the
    steps' medians (seconds since 1970 for a date), and is None where the steps are levels. A step
    for missing values comes last, with the position NaN.
    """

    name: str
    kind: str
    labels: list[str]
    counts: list[int]
    summary: list[list[float]]
    positions: list[float] | None = None


@dataclass(frozen=True)
class Association:
    """How closely the top columns go together, from 0 to 1, with similar ones side by side."""

    names: list[str]
    matrix: list[list[float]]


@dataclass(frozen=True)
class Trace:
    """A method's own record, as one line of ``series`` over ``x`` for each name.

    ``kind`` is "boruta" (importance by round, NaN once rejected; ``bar`` is the best shadow),
    "stability" (frequency along the path; ``bar`` is the threshold at each x) or "search" (one
    series of scores by subset size; ``steps`` says what changed at each x, such as "+ age").
    ``status`` maps a name to confirmed, tentative or rejected.
    """

    kind: str
    x_label: str
    y_label: str
    x: list[float]
    series: dict[str, list[float]]
    status: dict[str, str] = field(default_factory=dict)
    bar: list[float] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Evidence:
    """The pictures' data, for the top columns. Any part may be absent."""

    profiles: list[Profile] = field(default_factory=list)
    association: Association | None = None
    trace: Trace | None = None
    times: list[float] = field(default_factory=list)
