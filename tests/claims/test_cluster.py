"""Against a real Dask cluster on loopback."""

import pytest
from distributed import LocalCluster
from theorem_text import checked, statuses, write

from verify.claims.plan import Plan
from verify.claims.runner import Options
from verify.claims.search import search
from verify.claims.targets import resolve


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"allowed_failures": 1}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


def test_a_cluster_gives_the_same_report_and_survives_its_workers(tmp_path, address):
    body = """
    theorem = Theorem("", given=[terminates])
    theorem.claim("true")(lambda m: equal(m.J, m.expect(G[0])))
    theorem.claim("false")(lambda m: equal(m.J, m.expect(G[1])))
    """
    targets, plan = resolve([str(write(tmp_path, body))]), Plan(states=1, models=60, random=10)
    assert search(targets, Options(scheduler=address), plan) == search(targets, Options(jobs=1), plan)

    body = f"""
    import os, pathlib, signal, time
    example = Example("", loop)

    def kill_worker():
        os.kill(os.getppid(), signal.SIGKILL)
        os._exit(1)

    @example.claim("its worker dies once")
    def once(m):
        mark = pathlib.Path({str(tmp_path / "died")!r})
        if not mark.exists():
            mark.touch()
            kill_worker()
        return equal(m.J, 1)

    example.claim("sound")(lambda m: equal(m.J, "2/3"))
    """
    claims = checked(tmp_path, body, scheduler=address)
    assert (tmp_path / "died").exists()
    assert statuses(claims) == {"its worker dies once": "fail", "sound": "pass"}

    lost = checked(tmp_path, body.replace("if not mark.exists()", "if True"), scheduler=address)
    assert lost["its worker dies once"].status == "error"
