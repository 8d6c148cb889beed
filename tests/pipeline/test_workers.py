"""Research on two Dask worker processes."""

import os
import signal
import threading
import time

import pytest
from distributed import LocalCluster

from rivalbrief import RivalbriefError
from tests.support import model as scripted
from tests.support.tavily import failure, result
from tests.support.team import DEAL, FUNDING, HIRE, LAUNCH, Team, article, of, quotes, statuses

ALL = [article(lead) for lead in (FUNDING, LAUNCH, DEAL, HIRE)]


def start(workers, folder):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(folder)}
    return LocalCluster(
        n_workers=workers, threads_per_worker=2, scheduler_kwargs={"dashboard": False}, **options
    )


@pytest.fixture(scope="module")
def two_workers(tmp_path_factory):
    with start(2, tmp_path_factory.mktemp("workers")) as cluster:
        yield cluster


@pytest.fixture
def cluster(team, two_workers):
    two_workers.wait_for_workers(2, 120)
    team.set(workers__scheduler=two_workers.scheduler_address)
    return two_workers


def test_workers_give_the_same_report_as_threads(team, cluster, tmp_path_factory):
    threads = Team(tmp_path_factory.mktemp("threads"))
    for variant in (team, threads):
        variant.archive(*ALL)
        variant.export()
        variant.write("notes/sales.md", "Northwind undercuts us.")
        variant.set(embeddings__model="nobody/not-in-the-cache")
    ours, theirs = team.run(), threads.run()
    assert len(ours.events) == 4
    assert ours.model_dump(exclude={"usage"}) == theirs.model_dump(exclude={"usage"})
    assert len(team.trace("retrieval")) == len(threads.trace("retrieval")) == 3


def test_usage_trace_and_failures_come_back_and_replies_are_cached(team, cluster, model, web):
    team.archive(*ALL)
    web.answer = lambda query: failure(400) if "Contoso" in query else []
    report = team.run()
    assert quotes(report) == {FUNDING, LAUNCH, DEAL, HIRE} and statuses(report) == ["news", "partial", "news"]
    assert "HTTP 400" in of(report, "Contoso").problems[0]
    assert report.usage.model_calls == len(model.calls) == len(team.trace("model")) > 4
    assert team.run().usage.model_calls == 0


def test_caps_and_the_limit_on_requests_hold_across_workers(team, cluster, model, web):
    busy, most, lock = set(), [0], threading.Lock()

    def analyst(call):
        with lock:
            busy.add(id(call))
            most[0] = max(most[0], len(busy))
        time.sleep(0.1)
        busy.discard(id(call))
        return scripted.analyst(call)

    model.scripts["analyst"] = analyst
    web.answer = [result(**item) for item in ALL]
    team.set(research__order="fixed", limits__concurrency=1, limits__run__model_calls=3)
    report = team.run()
    assert (len(model.calls), most) == (3, [1])
    assert any(
        "limits.run.model_calls" in problem for rival in report.competitors for problem in rival.problems
    )


def test_a_dead_workers_share_is_redone(team, cluster, web):
    team.set(embeddings__model="none")  # or each new worker would load it
    victims = [worker.pid for worker in cluster.workers.values()]

    def answer(query):
        while victims:  # both, so that the one with this competitor is among them
            os.kill(victims.pop(), signal.SIGKILL)
        return [result(**item) for item in ALL]

    web.answer = answer
    assert quotes(team.run()) == {FUNDING, LAUNCH, DEAL, HIRE}


def test_with_no_worker_left_the_rest_are_named_gaps(team, web, tmp_path_factory):
    with start(1, tmp_path_factory.mktemp("worker")) as alone:
        team.set(
            workers__scheduler=alone.scheduler_address, workers__wait_seconds=3, embeddings__model="none"
        )
        gone = threading.Lock()

        def answer(query):
            with gone:
                alone.scale(0)
                while alone.scheduler.workers:
                    time.sleep(0.1)
            return []

        web.answer = answer
        report = team.run()
        assert set(statuses(report)) == {"failed"} and "no worker was left" in of(report).problems[0]
        with pytest.raises(RivalbriefError, match="has no worker"):
            team.run()
