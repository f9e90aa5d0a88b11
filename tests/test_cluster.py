"""A real Dask cluster of two worker processes on this machine."""

import os
import socket
import threading
import time

import dask.dataframe
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream
from sklearn.neighbors import KNeighborsRegressor

import featsift as fs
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


@pytest.mark.parametrize("job", JOBS)
def test_both_workers_work_and_the_result_is_the_local_one(client, job):
    expected = JOBS[job]()
    with get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
        assert JOBS[job]() == expected
    assert len({task["worker"] for task in stream.data}) == 2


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


def test_a_worker_may_die_on_the_way(client):
    expected, victim = JOBS["folds"](), next(iter(client.run(os.getpid).items()))

    def kill_once_busy():
        deadline = time.monotonic() + 60
        while not client.processing().get(victim[0]) and time.monotonic() < deadline:
            time.sleep(0.005)
        os.kill(victim[1], 9)

    killer = threading.Thread(target=kill_once_busy)
    killer.start()
    with joblib.parallel_config(backend="dask"):
        assert JOBS["folds"]() == expected
    assert not killer.is_alive() and victim[1] not in client.run(os.getpid).values()


def test_an_unreachable_scheduler_is_named(tmp_path, capsys):
    FRAME.to_csv(tmp_path / "table.csv", index=False)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        assert (
            run(["rank", str(tmp_path / "table.csv"), "--target", "y", "--scheduler", address]) == 2
        )
    assert f"no Dask scheduler answers at {address!r}" in capsys.readouterr().err
