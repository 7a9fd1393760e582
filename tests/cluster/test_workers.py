"""Work on real worker processes gives what one machine gives, even if a worker dies."""

import json
import os
import socket
import sys
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_worker
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning

from separatrix import SVC, NaiveBayes, NotSeparableError, TableModel, load, read_table
from separatrix._cluster import connection
from separatrix._cluster.workers import Workers
from separatrix._threads import thread_count, using_threads
from separatrix.cli import main
from separatrix.engine import costs
from separatrix.naive_bayes import GaussianNB
from separatrix.selection import compare, tune
from separatrix.svm import BudgetSVC, NuSVC

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    # With no dashboard it still serves HTTP, by default on 8787.
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    "silence_logs": 100,
}


@pytest.fixture(scope="module")
def idle():
    """A client that is not the active one."""
    with (
        # On a busy machine, the cluster would give up on a worker that is only slow to restart.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10 minutes"}),
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(idle, monkeypatch):
    monkeypatch.setattr(connection, "ANSWER_SECONDS", 120.0)  # The machine may be busy.
    monkeypatch.setattr(costs, "CLUSTER_WORK", 0)  # Even a small fit spreads.
    idle.wait_for_workers(2, timeout=300)
    return idle


@pytest.fixture
def spread(client, monkeypatch):
    """Calls a function with the client active. It lists what was scattered in ``sent``."""
    scatter = client.scatter

    def spread(work):
        spread.sent = []
        with client.as_current():
            return work()

    monkeypatch.setattr(client, "scatter", lambda data, **how: spread.sent.append(data) or scatter(data, **how))
    return spread


@pytest.fixture(scope="module")
def blobs():
    rng, y = np.random.default_rng(0), np.arange(1200) % 5
    return rng.normal(size=(5, 4))[y] * 2 + rng.normal(size=(1200, 4)), y


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        return main([str(word) for word in words]), *capsys.readouterr()

    return run


@pytest.fixture
def shards(examples, tmp_path):
    """The penguins, sorted by species, in a folder of files and in one file."""
    header, *rows = (examples / "penguins.csv").read_text().splitlines(keepends=True)
    (tmp_path / "parts").mkdir()
    for number, start in enumerate(range(0, len(rows), 90), start=8):
        (tmp_path / "parts" / f"part{number}.csv").write_text("".join([header, *rows[start : start + 90]]))
    (tmp_path / "all.csv").write_text("".join([header, *rows]))


def on_one_thread(work):
    """As each worker here has. Other numbers of threads agree only to tolerance."""
    with using_threads(1):
        return work()


def test_naive_bayes_fits_and_predicts_where_the_partitions_are(spread, client, examples):
    whole = pd.read_csv(examples / "penguins.csv")
    frame = dd.read_csv(examples / "penguins.csv", blocksize=3000, assume_missing=True)
    model = spread(lambda: NaiveBayes().fit(frame.drop(columns="species"), frame.species))
    local = NaiveBayes().fit(whole.drop(columns="species"), whole.species)
    assert model.columns_ == local.columns_
    assert_allclose(spread(lambda: model.predict_log_proba(frame).compute()), local.predict_log_proba(whole), atol=1e-9)
    assert spread(lambda: model.score(frame, frame.species)) == local.score(whole, whole.species)


@pytest.mark.parametrize("model", [SVC(probability=True, class_weight="balanced"), NuSVC(nu=0.4)], ids=["C", "nu"])
def test_class_pairs_are_solved_on_workers_with_the_rows_sent_once(spread, blobs, model):
    local, found = on_one_thread(lambda: clone(model).fit(*blobs)), spread(lambda: clone(model).fit(*blobs))
    assert len(spread.sent) == 1
    for name in ("support_", "dual_coef_", "intercept_", "probA_", "probB_", "n_iter_", "margin_"):
        assert_allclose(getattr(found, name), getattr(local, name), rtol=1e-9, atol=1e-9, err_msg=name)
    assert found.certificate_.stop == "converged"
    assert_array_equal(spread(lambda: found.predict(da.from_array(blobs[0], 400)).compute()), local.predict(blobs[0]))


def test_warm_starts_limits_and_refusals_reach_the_workers_and_come_back(spread, blobs):
    model = SVC(warm_start=True).fit(*blobs)
    cold_steps = model.n_iter_.sum()
    assert spread(lambda: model.fit(*blobs)).n_iter_.sum() < cold_steps / 10
    with pytest.warns(ConvergenceWarning, match="max_time"):
        spread(lambda: SVC(max_time=1e-6, C=1e6, gamma=0.01).fit(blobs[0], np.arange(1200) % 3))
    X = np.vstack([blobs[0][:-1], blobs[0][3]])  # The last row is of class 4, and now also of class 3.
    X += 100 * np.minimum(blobs[1], 3)[:, None]
    with pytest.raises(NotSeparableError) as refusal:
        spread(lambda: SVC(kernel="linear", C=np.inf).fit(X, blobs[1]))
    assert (refusal.value.classes, refusal.value.witness.sum()) == ((3, 4), pytest.approx(2))
    assert spread.sent


def test_only_a_fit_that_is_long_enough_spreads(spread, blobs, monkeypatch):
    X, y = blobs
    wide = np.tile(X, 10)
    monkeypatch.setattr(costs, "CLUSTER_WORK", len(X) ** 2 * 50)
    for rows, sendings in ((X, 0), (wide, 1), (wide[::2], 0), (sparse.csr_matrix(np.pad(X, ((0, 0), (0, 99)))), 0)):
        spread(lambda rows=rows: SVC().fit(rows, y[:: len(X) // rows.shape[0]]))
        assert len(spread.sent) == sendings


def test_two_class_fits_stay_here_and_so_do_those_inside_a_task(spread, client, blobs):
    X, y = blobs
    spread(lambda: (SVC().fit(X, y > 2), SVC(kernel=lambda A, B: A @ B.T).fit(X, y)))
    assert not spread.sent

    def inside():
        from distributed import get_client

        get_client()
        return connection.active_client(), thread_count(None), thread_count(8)

    assert client.submit(inside).result() == (None, 1, 1)


@pytest.mark.parametrize(
    ("model", "grid"),
    [(SVC(), {"C": [1, 0.1, 10], "gamma": [0.1, 1]}), (TableModel(SVC()), None), (TableModel(NaiveBayes()), None)],
    ids=["paths", "growing", "counts"],
)
def test_tune_gives_the_same_scores_with_the_data_sent_once(spread, blobs, examples, monkeypatch, model, grid):
    data = (blobs[0][:600], blobs[1][:600]) if grid else (read_table(examples / "penguins.csv")[::3], "species")
    shares, local = [], on_one_thread(lambda: tune(model, *data, grid, cv=3))
    monkeypatch.setattr(costs, "CLUSTER_WORK", np.inf)  # The refit would send the rows again.
    found = spread(lambda: tune(model, *data, grid, cv=3, progress=shares.append))
    assert len(spread.sent) == 1
    assert shares[-1] == 1
    assert (found.best_params_, found.cv_results_["params"]) == (local.best_params_, local.cv_results_["params"])
    for fold in range(3):
        assert_array_equal(*(each.cv_results_[f"split{fold}_test_score"] for each in (found, local)))


def test_tune_reports_the_failures_and_warnings_of_workers(spread, blobs):
    grid = [{"C": [-1, 1]}, {"max_iter": [2]}]
    with pytest.warns(FitFailedWarning, match="2 of 6 fits failed.*C"), pytest.warns(ConvergenceWarning):
        found = spread(lambda: tune(SVC(), blobs[0][:200], blobs[1][:200], grid, cv=2))
    assert np.isnan(found.cv_results_["mean_test_score"]).tolist() == [True, False, False]


def test_compare_gives_the_same_scores_curves_and_failures(spread, blobs):
    X, y, models = blobs[0][:150], blobs[1][:150], [GaussianNB(), SVC(probability=True), SVC(C=-1)]
    found, local = spread(lambda: compare(X, y, models, cv=3)), compare(X, y, models, cv=3)
    assert len(spread.sent) == 1
    assert (list(found), found.failures, found.crossings) == (list(local), local.failures, local.crossings)
    for name in local:
        assert_array_equal(found[name].curve.accuracy, local[name].curve.accuracy)
        assert found[name].log_loss == pytest.approx(local[name].log_loss, rel=1e-9)


@pytest.mark.parametrize("data", ["parts", "all.csv"])
def test_the_commands_print_the_same_with_a_scheduler(run, client, shards, data):
    flag = ["--scheduler", client.scheduler.address]
    for command in (
        ["fit", data, "-t", "species", "--model", "nb", "-o", "m.spx"],
        ["predict", "m.spx", data, "--proba"],
        ["evaluate", "m.spx", data, "--json"],
    ):
        before = len(client.get_task_stream())
        local, found = run(*command), run(*command, *flag)
        assert found[:2] == local[:2]
        assert found[0] == 0
        assert len(client.get_task_stream()) > before
    assert connection.active_client() is None


def test_the_commands_search_on_a_cluster(run, client, shards):
    def scores(*words):
        printed = json.loads(run(*words, "-t", "species", "--folds", 2, "--json")[1])
        return printed.get("best_score") or [each["accuracy"] for each in printed["models"]]

    for command, *flags in (["tune", "--grid", "C=1,4", "--gamma", "0.1"], ["compare", "--no-curves"]):
        found = scores(command, "parts/*.csv", *flags, "--scheduler", client.scheduler.address)
        assert found == scores(command, "all.csv", *flags)


def test_a_fault_on_a_worker_names_the_file_and_row(run, client, shards):
    assert run("fit", "all.csv", "-t", "species", "--model", "nb", "-o", "m.spx")[0] == 0
    part = Path("parts/part10.csv")
    part.write_text(part.read_text().replace("\nGentoo", "\n", 1))
    status, out, err = run("evaluate", "m.spx", "parts", "--scheduler", client.scheduler.address)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert f"{part}, row 1, column 'species': the target is missing" in err


def test_files_that_the_workers_cannot_see_are_read_here(run, client, shards, monkeypatch):
    stat = os.stat  # To this process alone, the files seem to be of another date.
    monkeypatch.setattr(os, "stat", lambda *a, **k: os.stat_result((*stat(*a, **k)[:7], 0, 0, 0)))
    status, _, err = run(
        "fit", "parts", "-t", "species", "--model", "nb", "-o", "m.spx", "--scheduler", client.scheduler.address
    )
    assert status == 0
    assert "so the files are read here" in err
    assert load("m.spx").estimator_.class_count_.tolist() == [152, 68, 124]


@pytest.mark.parametrize(("version", "fault"), [("0.0.1", "has separatrix 0.0.1"), (None, "lacks separatrix")])
def test_a_worker_without_this_version_is_named(spread, client, blobs, tmp_path, version, fault):
    if version:
        (tmp_path / f"separatrix-{version}.dist-info").mkdir()
        (tmp_path / f"separatrix-{version}.dist-info" / "METADATA").write_text(f"Name: separatrix\nVersion: {version}")

    def swap_path(path):
        path, sys.path[:] = list(sys.path), path
        return path

    address = min(client.nthreads())
    path = client.run(swap_path, [str(tmp_path)], workers=[address])[address]
    try:
        with pytest.raises(ValueError, match=f"worker at {address} {fault}"):
            spread(lambda: SVC().fit(*blobs))
    finally:
        client.run(swap_path, path, workers=[address])


def dying_once(mark):
    """A function that ends the first worker to call it, as a crash would."""

    def die():
        try:
            get_worker()
            mark.touch(exist_ok=False)
        except (ValueError, FileExistsError):
            return
        os._exit(1)

    return die


def test_a_fit_of_partitions_outlives_a_worker(spread, blobs, tmp_path):
    (X, y), die = blobs, dying_once(tmp_path / "died")
    rows = da.from_array(X, (100, 4)).map_blocks(lambda b, block_id: (block_id[0] == 7 and die()) or b, meta=X[:0])
    assert_allclose(spread(lambda: GaussianNB().fit(rows, y)).var_, GaussianNB().fit(X, y).var_, rtol=1e-9)
    assert (tmp_path / "died").exists()


@pytest.mark.parametrize("dies_at", [None, 3], ids=["calm", "killed"])
def test_a_budget_of_centres_on_workers_is_that_of_one_machine(spread, tmp_path, dies_at):
    X, die = np.random.default_rng(0).normal(size=(12_000, 4)), dying_once(tmp_path / "died")
    y, log = X[:, 0] * X[:, 1] + X[:, 2] > 0, tmp_path / "passes"

    def read(block, block_id):
        if block_id[0] == 2:
            with log.open("a") as file:
                file.write(".")
            if log.stat().st_size == dies_at:
                die()
        return block

    rows = da.from_array(X, ((4000, 0, 3000, 5000), 4)).map_blocks(read, meta=X[:0])
    there, here = spread(lambda: BudgetSVC(40).fit(rows, y)), BudgetSVC(40).fit(X, y)
    assert there.certificate_.stop == "converged"
    assert_allclose(there.decision_function(X), here.decision_function(X), atol=here.tol)
    assert (tmp_path / "died").exists() == bool(dies_at)


def test_a_search_outlives_a_worker(spread, blobs, tmp_path):
    die = dying_once(tmp_path / "died")

    def accuracy(model, X, y):
        if model.var_smoothing == 0.1:
            die()
        return model.score(X, y)

    def search():
        return tune(GaussianNB(), *blobs, {"var_smoothing": [1e-9, 0.1, 10]}, scoring=accuracy).cv_results_

    assert_array_equal(spread(search)["mean_test_score"], search()["mean_test_score"])
    assert (tmp_path / "died").exists()


def test_data_that_die_with_their_only_holder_are_sent_again(spread, client, tmp_path):
    die = dying_once(tmp_path / "died")

    def work():
        with Workers(client, 10) as workers:
            return list(workers.map(lambda shared, job: die() or shared + job, [1]))

    # With one job, no other worker has a copy if the job goes where the data are.
    scatter, first = client.scatter, next(iter(client.nthreads()))
    client.scatter = lambda data, **how: scatter(data, **how, **({} if spread.sent else {"workers": [first]}))
    assert spread(work) == [11]
    assert len(spread.sent) == 2


@pytest.mark.parametrize("listens", [False, True], ids=["closed", "silent"])
def test_an_unreachable_scheduler_is_an_error_of_one_line(run, shards, monkeypatch, listens):
    monkeypatch.setattr(connection, "ANSWER_SECONDS", 0.3)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        address = f"tcp://127.0.0.1:{port.getsockname()[1]}"
        status, out, err = run("fit", "all.csv", "-t", "species", "-o", "m.spx", "--scheduler", address)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert f"No Dask scheduler answered at '{address}'" in err
    assert not Path("m.spx").exists()


def test_a_scheduler_without_workers_is_an_error(run, shards, monkeypatch):
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        monkeypatch.setattr(connection, "ANSWER_SECONDS", 120.0)  # The machine may be busy.
        monkeypatch.setattr(connection, "JOINING_SECONDS", 0.1)
        status, _, err = run("compare", "all.csv", "-t", "species", "--scheduler", cluster.scheduler_address)
    assert status == 1
    assert "has no workers" in err


def test_a_missing_extra_says_what_to_install(run, shards, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = run("fit", "all.csv", "-t", "species", "--scheduler", "unused")
    assert (status, err.count("\n")) == (1, 1)
    assert "separatrix[dask]" in err
