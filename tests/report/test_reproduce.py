import shutil
import subprocess
import sys
from unittest.mock import Mock, call

import pytest

from featsift.report.reproduce import recipe
from tests.report import records


def recipe_for(verb="select", **changes):
    make = {"select": records.bare, "rank": records.ranking}[verb]
    return recipe(make(run=records.run(records.PLAIN, **changes)))


def arguments(command, folder):
    """What a real shell passes to the program."""
    if not shutil.which("sh"):
        pytest.skip("there is no POSIX shell")
    script = "featsift() { printf '%s\\0' \"$@\"; }\n" + command
    done = subprocess.run(["sh", "-c", script], capture_output=True, check=True, cwd=folder)
    return done.stdout.decode().split("\0")[:-1]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"options": {"keep": ["a", "b c"]}}, ["--keep", "a,b c"]),
        ({"options": {"drop": ["a,b", "c"]}}, ["--drop", "a,b", "--drop", "c"]),
        ({"options": {"drop": ["a,b"]}}, ["--drop", "a,b", "--drop", "a,b"]),
        (
            {"options": {"methods": ["mic", "xi"], "weights": {"xi": 3}}},
            ["--methods", "mic,xi", "--method-weights", "1,3"],
        ),
        ({"options": {"sample_weight": "w"}}, ["--weights", "w"]),
        ({"options": {"weights": [2, 0.5]}}, ["--method-weights", "2,0.5"]),
        ({"options": {"memory_limit": "1GB", "k": 3}}, ["--memory-limit", "1GB", "--k", "3"]),
        ({"options": {"keep": []}}, []),
        ({"reading": {"missing": ["-200", "n/a"]}}, ["--missing=-200,n/a"]),
        ({"reading": {"header": False, "delimiter": "\t"}}, ["--no-header", "--delimiter", "tab"]),
        ({"reading": {"header": True, "decimal": ","}}, ["--header", "--decimal", ","]),
    ],
)
def test_options_become_their_flags(changes, expected, tmp_path):
    passed = arguments(recipe_for(seed=7, **changes).command, tmp_path)
    assert passed == ["select", "homes.csv", "--target", "price", *expected, "--seed", "7"]


@pytest.mark.parametrize("name", [*records.AWKWARD, "$(echo a)", "it's; `echo`", "a\nb", "n" * 90])
def test_names_reach_the_program_as_typed(name, tmp_path):
    command = recipe_for("rank", source=name, target=name).command
    assert arguments(command, tmp_path) == ["rank", name, "--target", name, "--seed", "0"]


def test_a_leading_hyphen_is_not_taken_for_a_flag(tmp_path):
    passed = arguments(recipe_for(source="-a.csv", target="--json").command, tmp_path)
    assert passed[1:3] == ["./-a.csv", "--target=--json"]


def test_python_lines_make_the_same_calls(monkeypatch):
    options, reading = {"keep": records.AWKWARD, "k": 3}, {"sheet": "it's", "header": False}
    lines = recipe_for(source="C:\\new.xlsx", options=options, reading=reading, seed=4).python
    monkeypatch.setitem(sys.modules, "featsift", fs := Mock())
    exec(lines, {})
    assert fs.mock_calls == [
        call.read_table("C:\\new.xlsx", **reading),
        call.select(fs.read_table.return_value, "price", **options, random_state=4),
    ]


def test_an_object_has_no_command_and_its_description_stays_a_comment():
    made = recipe_for(options={"model": {"object": "Ridge(\n alpha=2)"}})
    assert made.command is None
    assert made.obstacle.startswith("model ")
    assert "    model=...,  # Ridge( alpha=2)\n" in made.python


def test_a_table_from_memory_has_no_command():
    made = recipe_for(source=None)
    assert made.command is None
    assert "not from a file" in made.obstacle
    assert "read_table" not in made.python
