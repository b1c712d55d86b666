import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

# A process of its own, since the test runner's threads would rule a fork out.
PICTURES = """
import os, time
from smrf_cli.report.figure import Picture, new_figure
from smrf_cli.report.rendering import rendered

def picture(name, pause=0):
    def draw():
        os.write(1, f"{os.getpid()}\\n".encode())
        time.sleep(pause)
        figure = new_figure(1, 1)
        figure.text(0.2, 0.5, name)
        return figure
    return Picture(name, name, draw)
"""


def test_other_processes_give_the_same_files_in_the_same_order():
    check = """
pictures = [picture(name) for name in "abcd"]
forked = list(rendered(pictures, ["png", "pdf"], 2))
assert forked == list(rendered(pictures, ["png", "pdf"], 1))
assert len({png for png, _ in forked}) == 4
"""
    drawers = subprocess.check_output([sys.executable, "-c", PICTURES + check], text=True).split()
    assert len(drawers) == 8
    assert drawers[-1] not in drawers[:4]


def test_no_process_outlives_a_killed_report():
    slow = 'list(rendered([picture(name, 200) for name in "abcd"], ["png"], 2))'
    with subprocess.Popen([sys.executable, "-c", PICTURES + slow], stdout=subprocess.PIPE) as report:
        drawers = [int(report.stdout.readline()) for _ in range(2)]
        report.kill()
        assert report.communicate(timeout=100)[0] == b""  # the pipe closes once its last writer has ended
    assert report.pid not in drawers
