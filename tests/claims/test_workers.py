import os
import select
import signal
import subprocess
import sys

import pytest

PARENT = """
import os, flint
from verify.claims.workers import LocalWorkers, Task

def hang(pipe):
    os.write(pipe, b".")
    flint.fmpz(2**1277 - 1).factor()

with LocalWorkers(2) as workers:
    list(workers.map([Task(hang, ({pipe},), 40)] * 2))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a worker ends at its time limit")
@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_busy_workers_end_with_their_parent(sent):
    """The workers inherit a pipe, which closes only when the last of them has gone."""
    near, far = os.pipe()
    with subprocess.Popen([sys.executable, "-c", PARENT.format(pipe=far)], pass_fds=[far]) as parent:
        os.close(far)
        assert os.read(near, 1) + os.read(near, 1) == b".."
        parent.send_signal(sent)
    assert select.select([near], [], [], 15)[0]
    assert os.read(near, 1) == b""
    os.close(near)
