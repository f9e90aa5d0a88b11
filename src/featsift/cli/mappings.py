"""Options that map names to columns or numbers: a small table, or JSON in a file or typed out."""

import json
import os
from pathlib import Path
from typing import Any

from featsift.cli.options import split
from featsift.errors import InputError, listed


def families(given: str | None) -> dict[str, Any] | None:
    """Each family's columns or pattern."""
    return None if given is None else _columns_by("family", given, "--families")


def costs(given: str | None) -> dict[str, Any] | None:
    """The cost of each family or column."""
    if given is None:
        return None
    if _is_json(given):
        return _from_json(given, "--costs")
    pairs = _pairs(given, "--costs", "cost", "name,cost")
    return _each_once([(name, cost) for cost, name in pairs], "--costs")


def lists(given: str | None, named: list[str]) -> dict[str, Any]:
    """The lists to compare: those of --lists, then each --list."""
    found = [] if given is None else list(_columns_by("list", given, "--lists").items())
    for text in named:
        name, equals, columns = text.partition("=")
        if not (name and equals):
            raise InputError(f"--list is NAME=a,b or NAME=selection.json, not {text!r}")
        found.append((name, _kept(columns) if columns.endswith(".json") else split(columns)))
    if not found:
        raise InputError("name the lists to compare, such as --list old=a,b --list new=a,b,c")
    return _each_once(found, "--list")


def _kept(path: str) -> list[str]:
    from featsift.records import Selection

    return Selection.load(path).kept


def _columns_by(key: str, given: str, flag: str) -> dict[str, Any]:
    if _is_json(given):
        return _from_json(given, flag)
    found: dict[str, Any] = {}
    for name, column in _pairs(given, flag, key, f"{key},column"):
        found.setdefault(name, []).append(column)
    return found


def _is_json(given: str) -> bool:
    return given.lstrip().startswith("{") or given.lower().endswith(".json")


def _from_json(given: str, flag: str) -> dict[str, Any]:
    try:
        typed = given.lstrip().startswith("{") and not os.path.exists(given)
        text = given if typed else Path(given).expanduser().read_bytes()
        found = json.loads(text, object_pairs_hook=lambda pairs: _each_once(pairs, flag))
    except InputError:
        raise
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{flag}: cannot read {given!r} as JSON: {reason}") from error
    if not isinstance(found, dict):
        raise InputError(f'{flag}: {given!r} must hold a JSON object, such as {{"name": ...}}')
    return found


def _pairs(path: str, flag: str, key: str, header: str) -> list[tuple[Any, str]]:
    """A table's ``key`` column beside its column of names, where the key is filled in."""
    from featsift.files import read_table

    titles = {title.strip().lower(): title for title in read_table(path, header=True).columns}
    others = [title for title in titles if title != key]
    others = [title for title in ("column", "name") if title in others] or others
    if key not in titles or len(others) != 1:
        raise InputError(
            f"{flag}: the first row of {path!r} must be {header}, not {listed(titles)}"
        )
    wanted = [titles[key], titles[others[0]]]
    table = read_table(path, header=True, categorical=wanted[key == "cost" :])
    return table[wanted].drop_nulls().rows()


def _each_once(pairs: list[tuple[str, Any]], flag: str) -> dict[str, Any]:
    names = [name for name, _ in pairs]
    if len(set(names)) < len(names):
        raise InputError(f"{flag} names {max(names, key=names.count)!r} more than once")
    return dict(pairs)
