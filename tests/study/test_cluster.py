"""A real scheduler and two worker processes, on loopback."""

import os
import signal
import socket
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from iris_studio.base.errors import Cancelled, StudioError
from iris_studio.base.parallel import silent
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, tally_pairs
from iris_studio.study.execution import cluster
from iris_studio.study.report import summary
from iris_studio.study.run import run_study
from tests.study.conftest import GALLERY, add_scores

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}


def tally_on_cluster(address, matcher, side, progress=silent):
    with closing(cluster.Cluster(address)) as connection:
        return connection.tally(matcher, side, progress)[0]


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("workers"))
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, local_directory=folder, **LOOPBACK) as started:
        yield started


@pytest.fixture
def side():
    templates = np.random.default_rng(0).integers(0, 2**64, (300, 160), np.uint64)
    return Side.of(list(templates), np.arange(300) // 4)


def test_one_comparison_by_block_equals_the_local_one(workers, side):
    matcher = Matcher.paper()
    there, here = tally_on_cluster(workers.scheduler_address, matcher, side), tally_pairs(matcher, side)
    assert np.array_equal([there.genuine, there.imposter], [here.genuine, here.imposter])
    for name in ("genuine_pairs", "closest"):
        assert sorted(getattr(there, name).tolist()) == sorted(getattr(here, name).tolist())


def test_a_cancel_stops_the_wait(workers, side):
    def stop(done, total):
        raise Cancelled

    with pytest.raises(Cancelled):
        tally_on_cluster(workers.scheduler_address, Matcher.paper(), side, stop)


def test_a_worker_of_another_version_is_refused(workers, side, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "0.0")
    with pytest.raises(StudioError, match=r"Install version 0\.0"):
        tally_on_cluster(workers.scheduler_address, Matcher.paper(), side)


def test_the_study_equals_the_local_one_though_a_worker_is_killed(workers, project, plan, original, monkeypatch):
    monkeypatch.setattr(cluster, "_PARCEL_IMAGES", 10)
    plan, points, killed = replace(plan, layers=("rough", "poor")), [], []

    def kill_midway():
        points.append(1)
        if len(points) == 8:
            held = workers.scheduler.workers.values()
            killed.append(max(held, key=lambda worker: worker.nbytes))
            assert killed[0].nbytes
            os.kill(workers.workers[killed[0].name].pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    there = run_study(project, plan, scheduler=workers.scheduler_address, on_point=kill_midway)
    assert killed[0].address not in workers.scheduler.workers
    assert len(points) > 16
    with Project.open(original, write=False) as local:
        assert summary(there) == summary(run_study(local, plan))


def test_a_gallery_groups_and_outside_scores_give_the_local_figures(workers, project, plan):
    add_scores(project)
    experiments = "recognition", "significance", "limbus_gaps"
    plan = replace(plan, layers=("poor",), scores=("net",), pairing=GALLERY, by="visit", experiments=experiments)
    there = summary(run_study(project, plan, scheduler=workers.scheduler_address))
    project.remember(results=dict.fromkeys(project.contents.results))
    assert there == summary(run_study(project, plan))
    assert all(system["rank_1"] and system["groups"] for system in there["systems"])


def test_a_cluster_without_workers_is_an_error(side, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.1)
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty, pytest.raises(StudioError, match="no workers"):
        tally_on_cluster(empty.scheduler_address, Matcher.paper(), side)


def test_an_address_where_nothing_listens_is_an_error(side, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(StudioError, match="no Dask scheduler answers"):
            tally_on_cluster(f"tcp://127.0.0.1:{held.getsockname()[1]}", Matcher.paper(), side)
