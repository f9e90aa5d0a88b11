import csv
import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import featsift as fs
from examples.make_churn import CAUSES
from featsift.cli import run
from featsift.search.catalogue import METHODS
from tests.tables import CHURN

COMMAND = [sys.executable, "-m", "featsift"]
AWKWARD = ["[/bold]", "=1+1", "a,b", "违约\x1b[31m"]


@pytest.fixture
def small(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4)).round(2)
    frame = pl.DataFrame(X, schema=AWKWARD).with_columns(y=X @ [2, 2, 0, 2] + rng.normal(size=200))
    frame.write_csv(tmp_path / "small.csv")
    return str(tmp_path / "small.csv")


def test_select_then_apply(tmp_path, capsys):
    assert run(["select", str(CHURN), "--target", "churned", "--out", str(tmp_path)]) == 0
    screen = capsys.readouterr().out
    places = [
        screen.index(text)
        for text in (
            "1,500 rows",
            "comma-separated",
            "identifier",
            "4 of 13 columns: AUC",
            "tenure_months",
        )
    ]
    assert places == sorted(places)
    assert sorted(os.listdir(tmp_path)) == ["columns.csv", "report.html", "selection.json"]
    assert (
        run(
            [
                "apply",
                str(tmp_path / "selection.json"),
                str(CHURN),
                "--out",
                str(tmp_path / "kept.csv"),
            ]
        )
        == 0
    )
    original, kept = (
        pl.read_csv(path, infer_schema=False) for path in (CHURN, tmp_path / "kept.csv")
    )
    assert kept.equals(
        original.select(name for name in original.columns if name in [*CAUSES, "churned"])
    )

    original.drop("contract").write_csv(tmp_path / "lacking.csv")
    assert (
        run(
            [
                "apply",
                str(tmp_path / "selection.json"),
                str(tmp_path / "lacking.csv"),
                "--out",
                str(tmp_path / "no.csv"),
            ]
        )
        == 2
    )
    assert "'contract'" in capsys.readouterr().err and not (tmp_path / "no.csv").exists()


def test_json_is_alone_on_standard_output_and_equals_the_librarys(small, capsys):
    assert (
        run(
            [
                "select",
                small,
                "--target",
                "y",
                "--json",
                "--k",
                "2",
                "--drop",
                "a,b",
                "--drop",
                "a,b",
                "--seed",
                "3",
            ]
        )
        == 0
    )
    printed = json.loads(capsys.readouterr().out)
    expected = fs.select(small, "y", k=2, drop="a,b", random_state=3)
    assert printed["format_version"] == 2 and printed["kept"] == expected.kept
    assert printed["estimate"]["selected"] == expected.estimate.selected


@pytest.mark.parametrize(("command", "table"), [("select", "columns.csv"), ("rank", "ranking.csv")])
def test_names_stay_text(small, tmp_path, capsys, command, table):
    assert run([command, small, "--target", "y", "--out", str(tmp_path / "out")]) == 0
    screen = capsys.readouterr().out
    assert "[/bold]" in screen and "违约\\x1b[31m" in screen and "\x1b" not in screen
    with open(tmp_path / "out" / table, encoding="utf-8-sig") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert any(cell.endswith("=1+1") for cell in cells) and not any(
        cell.startswith("=") for cell in cells
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "Y"], "did you mean 'y'"),
        ([], "--target"),
        (["--target", "y", "--k", "many"], "--k"),
        (["--target", "y", "--drop", "nothing"], "'nothing'"),
        (["--target", "y", "--memory-limit", "lots"], "--memory-limit"),
        (["--target", "y", "--out", __file__], "--out"),
    ],
)
def test_bad_input_exits_with_two_and_one_line(small, capsys, arguments, message):
    assert run(["select", small, *arguments]) == 2
    printed = capsys.readouterr()
    assert not printed.out and message in printed.err and printed.err.count("\n") == 1


def test_an_input_is_never_written_over(small, tmp_path, capsys):
    source = shutil.copy(small, tmp_path / "columns.csv")
    assert run(["select", str(source), "--target", "y", "--out", str(tmp_path)]) == 2
    assert (
        "is an input" in capsys.readouterr().err
        and source.read_bytes() == (tmp_path / "small.csv").read_bytes()
    )


def test_a_failure_while_writing_leaves_no_file(small, tmp_path, monkeypatch):
    def disk_full(self, path):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(fs.Selection, "report", disk_full)
    assert run(["select", small, "--target", "y", "--out", str(tmp_path / "out")]) == 2
    assert os.listdir(tmp_path / "out") == []


def test_methods_lists_every_score(capsys):
    assert run(["methods"]) == 0
    assert set(METHODS) <= {line.split()[0] for line in capsys.readouterr().out.splitlines()}


def test_standard_input_and_the_hash_seed_do_not_change_the_result(small):
    def selected(source, hash_seed):
        with open(small) as file:
            done = subprocess.run(
                [*COMMAND, "select", source, "--target", "y", "--json"],
                stdin=file,
                capture_output=True,
                check=True,
                env=os.environ | {"PYTHONHASHSEED": hash_seed},
            )
        return json.loads(done.stdout) | {"run": None, "ranking": None}

    assert selected(small, "1") == selected("-", "2")


def test_ctrl_c_stops_without_a_traceback_or_a_file(tmp_path):
    arguments = [
        "select",
        CHURN,
        "--target",
        "churned",
        "--method",
        "boruta",
        "--cv",
        "100",  # far more work than is done before the signal
        "--progress",
        "--out",
        tmp_path / "out",
    ]
    with subprocess.Popen(
        [*COMMAND, *arguments],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stderr.read(1)
        process.send_signal(signal.SIGINT)
        remarks = process.stderr.read()
    assert (
        process.returncode == 130
        and b"Traceback" not in remarks
        and not (tmp_path / "out").exists()
    )


def test_importing_and_help_load_nothing_heavy():
    program = "import sys, featsift.cli; featsift.cli.run(['--help']); "
    program += "sys.exit(bool({'numpy', 'numba', 'polars'} & set(sys.modules)))"
    assert (
        subprocess.run([sys.executable, "-c", program], capture_output=True, check=False).returncode
        == 0
    )
