"""A real Dask scheduler and two worker processes, on loopback."""

import os
import threading
import time

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import thinslab as ts
from thinslab.cli.main import main

distributed, psutil = pytest.importorskip("distributed"), pytest.importorskip("psutil")

MODEL = ts.SparseRegressor(draws=500, random_state=0)
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        cluster.get_client() as client,
    ):
        processes = map(psutil.Process, [os.getpid(), *client.run(os.getpid).values()])
        sockets = [each for process in processes for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        yield client


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(20, 100))).add_prefix("gene")
    Y = (X.iloc[:, :24] + rng.normal(0, 0.1, (20, 24))).set_axis([f"trait{j}" for j in range(24)], axis=1)
    Y.iloc[0, 3] = np.nan
    return X, Y


def _tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_plan_on_the_cluster_gives_the_local_result(client):
    line = "plan --predictors 30 --effects 1 --noise-sd 0.4 --sizes 9,14 --replicates 20"
    before = _tasks_done(client)
    remote = CliRunner().invoke(main, f"{line} --scheduler {client.scheduler.address}")
    assert remote.exit_code == 0, remote.output
    assert _tasks_done(client) > before
    assert remote.stdout == CliRunner().invoke(main, line).stdout


def test_compare_and_backtest_give_the_local_results(client, data):
    X, y, model = data[0], data[1].trait0, ts.SparseRegressor(draws=30, random_state=0)

    def both(**jobs):
        scores = ts.compare(X, y, model, priors=[ts.SpikeSlab()], folds=2, **jobs)
        return scores, ts.backtest(
            X, y, model, starts=2, initial=6, batch=2, rounds=1, random_state=0, **jobs
        ).history

    expected, before = both(n_jobs=1), _tasks_done(client)
    with joblib.parallel_config(backend="dask", client=client):
        tables = both()
    assert _tasks_done(client) >= before + 4
    for table, local in zip(tables, expected, strict=True):
        pd.testing.assert_frame_equal(table, local)


def test_killing_a_worker_midway_loses_nothing(client, data, tmp_path):
    expected, finished_at_kill = ts.fit_many(*data, MODEL, n_jobs=1), []
    victim = min(client.run(os.getpid).values())

    def kill_after_a_few():
        while len(list(tmp_path.iterdir())) < 3:
            time.sleep(0.005)
        psutil.Process(victim).kill()
        finished_at_kill.append(len(list(tmp_path.iterdir())))

    threading.Thread(target=kill_after_a_few, daemon=True).start()
    with client.as_current(), joblib.parallel_config(backend="dask", client=client):
        table = ts.fit_many(*data, MODEL, checkpoint=tmp_path)
    assert finished_at_kill[0] < 24
    assert victim not in client.run(os.getpid).values()
    pd.testing.assert_frame_equal(table, expected, check_exact=True)
