"""A real Dask cluster of two worker processes on this machine."""

import os
import socket
import time
from contextlib import suppress

import dask.dataframe
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream
from sklearn.neighbors import KNeighborsRegressor

import featsift as fs
from featsift import parallel
from featsift.cli import run

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.normal(size=(600, 24))).rename(columns="c{}".format)
FRAME["y"] = FRAME.c3 + FRAME.c11**2 + RNG.normal(0, 0.3, 600)

JOBS = {
    "column blocks": lambda: fs.score(FRAME, "y", "mic").values.tolist(),
    "trees": lambda: fs.score(FRAME, "y", "forest_permutation").values.tolist(),
    "rounds": lambda: fs.Boruta(max_iter=8).fit(FRAME, "y").hits_.tolist(),
    "resamples": lambda: fs.StabilitySelector().fit(FRAME, "y").frequencies_.tolist(),
    "subsets": lambda: (
        fs.SequentialFeatureSelector(KNeighborsRegressor(), n_features_to_select=2)
        .fit(FRAME, "y")
        .subsets_[2]["avg_score"]
    ),
    "folds": lambda: fs.select(FRAME, "y", cv=3).to_json(),
}


@pytest.fixture(scope="module")
def client():
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        LocalCluster(**settings, scheduler_kwargs={"dashboard": False}) as cluster,
        Client(cluster) as client,
    ):
        yield client


def before_each_task(monkeypatch, action):
    on_joblib = parallel._on_joblib

    def send(function, *rest):
        def task(*arguments):
            action()
            return function(*arguments)

        return on_joblib(task, *rest)

    monkeypatch.setattr(parallel, "_on_joblib", send)


@pytest.mark.parametrize("job", JOBS)
def test_both_workers_work_and_the_result_is_the_local_one(client, job, monkeypatch, tmp_path):
    def wait_for_the_other():
        (tmp_path / str(os.getpid())).touch()
        deadline = time.monotonic() + 120
        while len(os.listdir(tmp_path)) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    expected = JOBS[job]()
    before_each_task(monkeypatch, wait_for_the_other)
    with joblib.parallel_config(backend="dask"):
        assert JOBS[job]() == expected
    assert set(map(int, os.listdir(tmp_path))) == set(client.run(os.getpid).values())


def test_an_arrays_sums_have_the_local_digits(client):
    X = np.ascontiguousarray(FRAME.drop(columns="y"))
    expected = fs.score(X, FRAME.y, "pearson").values.tolist()
    with joblib.parallel_config(backend="dask"):
        assert fs.score(X, FRAME.y, "pearson").values.tolist() == expected


def test_workers_read_their_own_columns_through_the_command(client, tmp_path, capsys):
    FRAME.to_parquet(tmp_path / "table.parquet")
    command = [
        "rank",
        str(tmp_path / "table.parquet"),
        "--target",
        "y",
        "--json",
        "--methods",
        "pearson,xi",
        "--memory-limit",
        "100kB",
    ]
    assert run(command) == 0
    expected = capsys.readouterr().out
    with get_task_stream(client) as stream:
        assert run([*command, "--scheduler", client.scheduler.address]) == 0
    assert capsys.readouterr().out == expected and len(stream.data) > 10


def test_a_dask_dataframe_is_a_table(client):
    found = fs.score(dask.dataframe.from_pandas(FRAME, npartitions=12), "y", "spearman")
    assert found.values.tolist() == fs.score(FRAME, "y", "spearman").values.tolist()


def test_a_worker_may_die_on_the_way(client, monkeypatch, tmp_path):
    expected, caller = JOBS["folds"](), os.getpid()
    (fuse := tmp_path / "fuse").touch()

    def die_once():
        with suppress(FileNotFoundError):
            fuse.unlink()
            assert os.getpid() != caller
            os.kill(os.getpid(), 9)

    before_each_task(monkeypatch, die_once)
    with joblib.parallel_config(backend="dask"):
        assert JOBS["folds"]() == expected
    assert not fuse.exists()


def test_an_unreachable_scheduler_is_named(tmp_path, capsys):
    FRAME.to_csv(tmp_path / "table.csv", index=False)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        assert (
            run(["rank", str(tmp_path / "table.csv"), "--target", "y", "--scheduler", address]) == 2
        )
    assert f"no Dask scheduler answers at {address!r}" in capsys.readouterr().err
