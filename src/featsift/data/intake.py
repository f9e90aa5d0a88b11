"""From the arguments of a public call to a checked Dataset."""

from __future__ import annotations

import copy
import inspect
import numbers
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from featsift import parallel
from featsift.data.base import Source
from featsift.data.dataset import Dataset, relative_weights
from featsift.data.inputs import open_source, open_with
from featsift.data.kinds import Kind
from featsift.data.labels import name_list
from featsift.data.memory import parse_limit
from featsift.data.queries import computed
from featsift.data.roles import (
    Role,
    checked_weights,
    complete_values,
    on_rows,
    read_outcome,
    read_role,
    require_one_order,
    response_of,
)
from featsift.data.sources import FrameSource
from featsift.errors import InputError
from featsift.kernels.compile import on_first_compilation
from featsift.progress import remark
from featsift.tasks import REGRESSION, Response, make_task

if TYPE_CHECKING:
    from featsift.files import ReadOptions

OUTCOME_PARTS: tuple[str, ...] = ("event", "exposure")


def _announce_compilation() -> bool:
    if showing := parallel.showing_progress():
        remark("Compiling featsift's kernels for this machine; later runs start at once.")
    return showing


on_first_compilation.append(_announce_compilation)


def make_dataset(
    X: Any,
    y: Any = None,
    *,
    task: str | None = None,
    estimator_task: str | None = None,
    positive: Any = None,
    event: Any = None,
    exposure: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    repeats: Any = None,
    adjust: Any = None,
    categorical: Any = None,
    random_state: Any = 0,
    memory_limit: int | str | None = None,
    reading: ReadOptions | None = None,
    unread: Any = None,
    weights_as_given: bool = False,
) -> Dataset:
    """Check the input and build its Dataset.

    Columns named as a target or in a role are not features. Rows without a target or with no
    weight are left out, and ``notes`` says so. Columns in ``unread`` are about to be dropped, so
    they are taken as text if they cannot be read otherwise. ``weights_as_given`` is for a caller's
    estimator, whose penalty is measured against the weights' size. ``estimator_task`` stands in for
    ``task``, except that a regressor also serves counts and censored times.
    """
    limit = parse_limit(memory_limit)
    given = {"target": y, "event": event, "exposure": exposure, "groups": groups, "time": time}
    refused = frozenset(role for role in ("groups", "time") if given[role] is False)
    given |= {"sample_weight": sample_weight, "repeats": repeats}
    given = {role: v for role, v in given.items() if v is not None and role not in refused}
    if is_file := isinstance(X, str | os.PathLike | Source):
        source, notes = _open(X, reading, limit, name_list(categorical), name_list(unread))
        given = {role: computed(value) for role, value in given.items()}
        if source.target is not None:
            given.setdefault("target", source.target)
    else:
        (source, given), notes = open_with(X, given, limit), []
    _require_sense(given, positive)
    labelled = source.locate(categorical, "categorical: column")
    source.kinds[labelled] = Kind.CATEGORY
    if isinstance(source, FrameSource) and not is_file:
        left_alone = [*labelled, *source.locate(unread, "drop: column")]
        left_alone += source.locate(groups if source.is_label(groups) else None, "groups column")
        source.parse_text(np.delete(np.arange(len(source.kinds)), left_alone))

    targets, roles = _read_roles(source, given)
    indexes = {"X": source.index, "y": targets[0].index if targets else None}
    require_one_order(indexes | {name: role.index for name, role in roles.items()})
    source.index = None  # or it would be sent to a cluster's workers
    adjusted = source.locate(adjust, "adjust: column")
    named = [(role.role, role.position) for role in roles.values() if role.position is not None]
    named += [("adjust", j) for j in adjusted]
    columns = _features(source, targets, named)
    outcome = [response_of(role, source) for role in targets]
    parts = {r: response_of(role, source) for r, role in roles.items() if r in OUTCOME_PARTS}
    usable = _rows_with_outcome(source.n_rows, outcome, parts, notes)
    weighing = roles.get("sample_weight") or roles.get("repeats")
    weights = None if weighing is None else checked_weights(weighing, usable)
    if weights is not None:
        usable &= weights > 0
    if not usable.any():
        raise InputError(
            "no row has both a target (y is all NaN or infinity) and a weight above zero"
        )
    rows = None if usable.all() else np.flatnonzero(usable)
    pick = slice(None) if rows is None else rows
    if weights is not None:
        as_given = weights_as_given or "repeats" in roles
        weights = np.array(weights[pick]) if as_given else relative_weights(weights[pick])

    target = None
    if outcome:
        if usable.sum() == 1:
            raise InputError("the table has 1 sample (n_samples=1), so it has one class only")
        parts = {role: on_rows(part, roles[role], pick) for role, part in parts.items()}
        outcome = [on_rows(*pair, pick) for pair in zip(outcome, targets, strict=True)]
        if task is None and not (parts and estimator_task == REGRESSION):
            task = estimator_task
        target = make_task(outcome, task, positive=positive, **parts)
    return Dataset(
        source,
        columns,
        rows,
        target,
        weights=weights,
        repeated="repeats" in roles,
        groups=complete_values(roles["groups"], pick) if "groups" in roles else None,
        time=complete_values(roles["time"], pick) if "time" in roles else None,
        seed=_seed(random_state),
        memory_limit=limit,
        notes=tuple(notes),
        targets=tuple(role.name for role in targets if role.position is not None),
        roles=tuple((role, source.names[j]) for role, j in named),
        adjust=tuple(adjusted),
        refused=refused,
    )


def dataset_of(arguments: Mapping[str, Any], **more: Any) -> Dataset:
    """`make_dataset` for a public call, from those of its ``arguments`` that have the same name."""
    shared = arguments.keys() & _KEYWORDS
    return make_dataset(**{name: arguments[name] for name in shared} | more)


_KEYWORDS = frozenset(inspect.signature(make_dataset).parameters)


def _require_sense(given: dict[str, Any], positive: Any) -> None:
    if "sample_weight" in given and "repeats" in given:
        raise InputError(
            "give sample_weight (--weights), which says how much each row matters, or repeats "
            "(--repeats), which says how many rows it stands for, but not both"
        )
    about_target = [role for role in OUTCOME_PARTS if role in given]
    about_target += ["positive"] * (positive is not None)
    if about_target and "target" not in given:
        raise InputError(f"{about_target[0]} describes the target, but the target y is None")


def _read_roles(source: Source, given: dict[str, Any]) -> tuple[list[Role], dict[str, Role]]:
    """The targets, and every other role by its keyword."""
    roles = {
        role: read_role(source, value, role)
        for role, value in given.items()
        if role not in ("target", "event")
    }
    if "target" not in given:
        return [], roles
    targets, event = read_outcome(source, given["target"], given.get("event"))
    return targets, roles if event is None else {"event": event} | roles


def _features(source: Source, targets: list[Role], named: list[tuple[str, int]]) -> np.ndarray:
    """The columns that have no role."""
    taken = [role.position for role in targets if role.position is not None]
    events = [j for role, j in named if role == "event"]
    for role, j in named:
        if j in taken or (j in events and role != "event"):
            what = "target" if j in taken else "event"
            raise InputError(f"{source.names[j]!r} is the {what}, so it cannot also be {role}")
    columns = np.delete(np.arange(len(source.kinds)), [*taken, *(j for _, j in named)])
    if not source.n_rows or not len(columns):
        raise InputError(
            f"the table has {source.n_rows} sample(s) and {len(columns)} feature(s) "
            f"(shape=({source.n_rows}, {len(columns)})) while a minimum of 1 is required."
        )
    return columns


def _rows_with_outcome(
    n_rows: int, targets: list[Response], parts: dict[str, Response], notes: list[str]
) -> np.ndarray:
    """Which rows say something of the outcome. The others are counted in the notes."""
    known = (
        {"target": np.any([~np.isnan(each.values) for each in targets], axis=0)} if targets else {}
    )
    if "event" in parts:
        known["event"] = ~np.isnan(parts["event"].values)
    if "exposure" in parts:
        known["exposure"] = (parts["exposure"].values != 0) | (targets[0].values != 0)
    usable = np.ones(n_rows, bool)
    for role, present in known.items():
        if lacking := np.count_nonzero(usable & ~present):
            notes.append(f"left out {lacking:,} rows that have no {role}")
        usable &= present
    return usable


def _open(
    X: Any, reading: ReadOptions | None, limit: int, labels: list[Any], unread: list[Any]
) -> tuple[Source, list[str]]:
    from featsift.files import ReadOptions

    if isinstance(X, Source):  # a file that is open already
        return X, []

    def with_text(names: list[Any]) -> tuple[Source, list[str]]:
        text = tuple(name for name in names if isinstance(name, str))
        options = reading or ReadOptions()
        return open_source(X, replace(options, categorical=(*options.categorical, *text)), limit)

    if unread and os.path.isfile(X):
        with suppress(InputError):
            return with_text(labels)
    return with_text(labels + unread * (not os.path.isdir(X)))


def _seed(random_state: Any) -> int:
    if isinstance(random_state, numbers.Integral) and int(random_state) >= 0:
        return int(random_state)
    if random_state is None or isinstance(
        random_state, np.random.Generator | np.random.RandomState
    ):
        stream = np.random.default_rng() if random_state is None else copy.deepcopy(random_state)
        return int.from_bytes(stream.bytes(4)) >> 1
    raise InputError(f"random_state (--seed) must be a whole number from 0, not {random_state!r}")
