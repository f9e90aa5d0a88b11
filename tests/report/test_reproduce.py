import inspect
import json
import shutil
import subprocess
import sys
from unittest.mock import Mock, call

import numpy as np
import polars as pl
import pytest

import featsift as fs
from featsift.cli import run
from featsift.files import ReadOptions
from featsift.report.judgement import judge
from featsift.report.reproduce import FLAGS, recipe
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
        ({"options": {"groups": False, "time": False}}, ["--no-groups", "--no-time"]),
        ({"options": {"costs": {"it's": 2}}}, ["--costs", '{"it\'s": 2}']),
        ({"options": {"positive": True}, "classes": ["No", "Yes"]}, ["--positive", "Yes"]),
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
    monkeypatch.setitem(sys.modules, "featsift", mock := Mock())
    exec(lines, {})
    given = options | {"reading": ReadOptions(**reading), "random_state": 4}
    assert mock.mock_calls == [call.select("C:\\new.xlsx", "price", **given)]


def test_python_lines_keep_the_words_of_a_files_target(loans):
    words = pl.when(pl.col("y") > 0).then(pl.lit("Yes")).otherwise(pl.lit("No"))
    pl.read_csv(loans).with_columns(y=words).write_csv(loans)
    reading = ReadOptions(missing=("-9",))
    result = fs.select(loans, "y", model="linear", positive="No", test=loans, reading=reading)
    exec(recipe(result).python, scope := {})
    assert scope["result"].to_json() == result.to_json()


def test_an_object_has_no_command_and_its_description_stays_a_comment():
    made = recipe_for(options={"model": {"object": "Ridge(\n alpha=2)"}})
    assert made.command is None
    assert made.obstacle.startswith("model ")
    assert "    model=...,  # Ridge( alpha=2)\n" in made.python


def test_a_table_from_memory_has_no_command():
    made = recipe_for(source=None)
    assert made.command is None
    assert "not from a file" in made.obstacle
    assert "fs.select(table, target, " in made.python


def test_a_position_has_no_command():
    assert recipe_for(options={"drop": [3]}).obstacle.startswith("drop ")


@pytest.mark.parametrize("call", ["select", "rank", "compare"])
def test_every_keyword_that_is_recorded_has_a_flag(call):
    unrecorded = {"X", "y", "random_state", "n_jobs", "progress", "reading", "options"}
    assert set(inspect.signature(getattr(fs, call)).parameters) - unrecorded <= set(FLAGS)


@pytest.fixture
def loans(tmp_path):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.normal(size=(150, 5)), schema=["a", "b,c", "d_1", "d_2", "e"])
    y = table["a"] + table["d_1"] + rng.normal(size=150)
    table = table.with_columns(y=y, z=y - table["e"] + rng.normal(size=150))
    table.write_csv(tmp_path / "loans.csv")
    return str(tmp_path / "loans.csv")


def run_again(command, folder, capsys):
    assert run([*arguments(command, folder), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


PRICED = {"families": {"d": "d_*"}, "costs": {"d": 2, "a": 1, "z": 1}, "budget": 3.0}


@pytest.mark.parametrize(
    ("verb", "y", "options"),
    [
        ("select", "y", {"adjust": "b,c", "groups": False, "drop": ["e"], **PRICED}),
        ("select", ["y", "z"], {"k": 2, "time": False}),
        ("compare", "y", {"lists": {"old": ["a"], "new": ["a", "b,c", "d_1"]}}),
    ],
)
def test_the_command_and_the_python_lines_repeat_a_real_run(
    verb, y, options, loans, tmp_path, capsys
):
    options = options | ({"test": loans} if verb == "select" else {})
    result = getattr(fs, verb)(loans, y, model="linear", **options)
    made, expected = recipe(result), json.loads(result.to_json())
    exec(made.python, scope := {})
    key = "estimate" if verb == "select" else "entries"
    assert json.loads(scope["result"].to_json())[key] == expected[key]
    assert run_again(made.command, tmp_path, capsys)[key] == expected[key]


@pytest.mark.parametrize("families", [{"d": "d_*"}, {"d": ["d_1", "leak"]}, {"own": ["leak"]}])
def test_the_command_under_a_leak_settles_it(families, loans, tmp_path, capsys):
    pl.read_csv(loans).with_columns(leak=2 * pl.col("y")).write_csv(loans)
    costs = dict.fromkeys(families, 1) | ({} if "leak" in str(families) else {"leak": 1})
    result = fs.select(loans, "y", model="linear", keep="leak", families=families, costs=costs)
    again = run_again(judge(result).warnings[0].command, tmp_path, capsys)
    assert "a" in again["kept"] and "leak" not in again["kept"]
    assert "leak" not in [finding["kind"] for finding in again["findings"]]
