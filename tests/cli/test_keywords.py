import csv
import inspect
import json
import os
import re
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import featsift as fs
from featsift.cli import mappings, run

rng = np.random.default_rng(0)
X = rng.normal(size=(240, 4)).round(2)
TABLE = pl.DataFrame(X, schema=["a", "b", "r_1", "r_2"]).with_columns(
    y=(2 * X[:, 0] + X[:, 1] + rng.normal(size=240)).round(2),
    label=np.where(X[:, 0] > 0.5, "sick", "well"),
    count=rng.poisson(np.exp(X[:, 1])) + 1,
    years=rng.integers(1, 4, 240),
)
OUTCOMES = ["y", "label", "count", "years"]


@pytest.fixture
def path(tmp_path):
    TABLE.write_csv(tmp_path / "table.csv")
    return str(tmp_path / "table.csv")


def printed(capsys, *arguments):
    assert run([*map(str, arguments), "--json"]) == 0, capsys.readouterr().err
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("command", ["select", "rank", "compare", "drift"])
def test_every_keyword_has_a_flag(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    run([command, "--help"])
    flags = set(re.findall(r"--([a-z-]+)", capsys.readouterr().out))
    spelt = {"y": "target", "sample_weight": "weights", "random_state": "seed", "n_jobs": "jobs"}
    keywords = set(inspect.signature(getattr(fs, command)).parameters)
    keywords -= {"X", "old", "new", "reading", "options"}
    assert {spelt.get(name, name.replace("_", "-")) for name in keywords} <= flags


@pytest.mark.parametrize(
    ("flags", "y", "keywords"),
    [
        ("--target label --positive well", "label", {"positive": "well"}),
        (
            "--target count --event label --positive sick",
            "count",
            {"event": "label", "positive": "sick"},
        ),
        ("--target count --exposure years", "count", {"exposure": "years"}),
        ("--target y --target label", ["y", "label"], {}),
        ("--target y,label", ["y", "label"], {}),
        ("--target y --adjust a --repeats years", "y", {"adjust": ["a"], "repeats": "years"}),
        ("--target y --no-groups --no-time", "y", {"groups": False, "time": False}),
        ("--target y --method pearson --fdr 0.1", "y", {"method": "pearson", "fdr": 0.1}),
        (
            '--target y --families {"r":"r_*"} --costs {"a":2,"b":1} --budget 1',
            "y",
            {"families": {"r": "r_*"}, "costs": {"a": 2, "b": 1}, "budget": 1.0},
        ),
    ],
)
def test_flags_give_what_keywords_give(path, capsys, flags, y, keywords):
    drop = [name for name in OUTCOMES if not re.search(rf"[ ,]{name}\b", flags)]
    found = printed(capsys, "select", path, "--cv", 2, "--drop", ",".join(drop), *flags.split())
    expected = json.loads(fs.select(path, y, cv=2, drop=drop, **keywords).to_json())
    assert found == expected


def test_mappings_come_from_small_tables_or_json(tmp_path):
    (tmp_path / "families.csv").write_text("Column;Family\n007;1\nb;1\nc;\nd;No\n")
    (tmp_path / "costs.csv").write_text("name,cost\n007,0.5\nYes,2\n")
    (tmp_path / "costs.json").write_text('{"007": 0.5, "Yes": 2}', encoding="utf-8-sig")
    assert mappings.families(str(tmp_path / "families.csv")) == {"1": ["007", "b"], "No": ["d"]}
    for name in ("costs.csv", "costs.json"):
        assert mappings.costs(str(tmp_path / name)) == {"007": 0.5, "Yes": 2}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("select --groups years --no-groups", "not both"),
        ("select --costs {a}", "as JSON"),
        ('select --costs {"a":1,"a":2}', "'a' more than once"),
        ("select --costs absent.json", "No such file"),
        ("select --families PATH", "must be family,column"),
        ("compare", "name the lists"),
        ("compare --list a,b", "NAME=a,b"),
    ],
)
def test_bad_flags_name_their_cause(path, capsys, flags, message):
    command, *flags = [path if word == "PATH" else word for word in flags.split()]
    assert run([command, path, "--target", "y", *flags]) == 2
    assert message in capsys.readouterr().err


@pytest.fixture
def selection(path, tmp_path):
    arguments = ["--target", "y", "--drop", "label,count,years", "-k", "2", "--cv", "2"]
    assert run(["select", path, *arguments, "--test", path, "--out", str(tmp_path / "out")]) == 0
    return tmp_path / "out" / "selection.json"


def test_compare_takes_lists_and_selections(path, selection, capsys, tmp_path):
    capsys.readouterr()
    lists = ["--list", "noise=r_1,r_2", "--list", f"chosen={selection}"]
    found = printed(capsys, "compare", path, "--target", "y", *lists, "--out", tmp_path / "out")
    assert [entry["columns"] for entry in found["entries"]] == [["r_1", "r_2"], ["a", "b"]]
    assert fs.read_table(tmp_path / "out" / "comparison.csv")["difference_low"][1] > 0.5


def test_columns_csv_has_worth_direction_family_and_drift(selection):
    with open(selection.with_name("columns.csv"), encoding="utf-8-sig") as file:
        first = next(csv.DictReader(file))
    assert float(first["worth"]) > 0.3 and first["direction"] == "up"
    assert float(first["drift"]) == 0 and first["family"] == ""


def test_apply_keeps_the_fitted_order_and_warns_of_drift_in_a_pipe(selection, tmp_path):
    moved = TABLE.select("y", "b", a=pl.col("a") + 2)
    command = [sys.executable, "-m", "featsift", "apply", selection, "-", "--out", "new.csv"]
    done = subprocess.run(
        command, input=moved.write_csv(), capture_output=True, text=True, cwd=tmp_path, check=True
    )
    assert pl.read_csv(tmp_path / "new.csv").equals(moved.select("a", "b", "y"))
    assert "'a' has drifted" in done.stderr and "'b'" not in done.stderr


def test_drift_equals_the_librarys(path, selection, tmp_path, capsys):
    TABLE.with_columns(b=pl.col("b") + 1).write_csv(new := tmp_path / "new.csv")
    capsys.readouterr()
    for old in (path, selection):
        top = printed(capsys, "drift", old, new)["columns"][0]
        assert (top["name"], top["drift"]) == fs.drift(old, new).table.row(0)[:2]
        assert top["name"] == "b"


def test_help_and_results_print_on_a_console_that_is_not_utf8(path):
    program = "from featsift.cli import run; import sys\n"
    program += f"sys.exit(run(['select', '--help']) + run(['select', {path!r}, '--target', 'y']))"
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert b"--target" in output and b"R2" in output


def test_apply_knows_the_codes_for_missing_that_select_was_given(tmp_path, capsys):
    coded = TABLE.select("y", a=pl.when(pl.col("r_1") > 0.5).then(-200).otherwise("a"))
    for name in ("old.csv", "new.csv"):
        coded.write_csv(tmp_path / name)
    flags = ["--target", "y", "--missing=-200", "--cv", "2", "--out", str(tmp_path)]
    assert run(["select", str(tmp_path / "old.csv"), *flags]) == 0
    files = [str(tmp_path / name) for name in ("selection.json", "new.csv", "kept.csv")]
    assert run(["apply", *files[:2], "--out", files[2]]) == 0
    assert "drifted" not in capsys.readouterr().err
    assert pl.read_csv(files[2]).equals(coded.select("a", "y"))
