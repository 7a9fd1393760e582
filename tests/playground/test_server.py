import os
import signal
import subprocess
import sys
import threading
import webbrowser
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
import uvicorn

from separatrix.cli import main
from separatrix.playground import launch
from separatrix.playground.messages import MAX_BYTES, MAX_POINTS
from separatrix.playground.server import create_app
from separatrix.playground.workers import Worker

TWO = {"points": [{"at": ["0", "0"], "side": 0}, {"at": ["4", "0"], "side": 1}]}


def test_the_page_comes_with_a_policy_that_allows_no_other_source(fetch, address):
    status, headers, page = fetch(address, "/")
    assert (status, "<title>separatrix playground</title>" in page) == (200, True)
    assert headers["content-security-policy"].startswith("default-src 'self';")


@pytest.mark.parametrize("host", ["other.invalid", "localhost.invalid:80", "127.0.0.1@other.invalid", ""])
@pytest.mark.parametrize(("path", "body"), [("/", None), ("/api/working", TWO)])
def test_a_foreign_host_is_refused(fetch, address, host, path, body):
    assert fetch(address, path, body, Host=host).status == 403


@pytest.mark.parametrize("origin", ["http://other.invalid", "null", "http://127.0.0.1:1", "http://127.0.0.1"])
def test_a_foreign_origin_is_refused(fetch, address, origin):
    assert fetch(address, "/api/working", TWO, Origin=origin).status == 403


def test_its_own_origin_is_served_even_through_a_tunnel(fetch, address):
    assert fetch(address, "/api/working", TWO, Origin=address.rstrip("/")).body["support"] == [0, 1]
    assert fetch(address, "/api/working", TWO, Host="localhost:9", Origin="http://localhost:9").status == 200


def test_an_oversized_request_is_refused_whether_or_not_it_declares_its_length(fetch, address):
    assert fetch(address, "/api/points/open", b"", Content_Length=str(10**12)).status == 413
    assert fetch(address, "/api/points/open", iter([b" " * MAX_BYTES, b" "])).status == 413


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"\xff",
        {"points": TWO["points"] * MAX_POINTS},
        {"points": [{"at": ["0"], "side": 0}]},
        TWO | {"view": [0, 0, 0, 1]},
        TWO | {"selected": 2},
        TWO | {"edit": {"row": 5, "new": TWO["points"][0]}},
        TWO | {"model": {"kernel": "precomputed"}},
    ],
)
def test_a_malformed_request_gets_a_message(fetch, address, body):
    reply = fetch(address, "/api/picture", body)
    assert (reply.status, reply.body["message"][:19]) == (400, "Not a valid request")


def test_a_formula_is_never_run_as_python(fetch, address, tmp_path):
    model = {"kernel": "map", "features": f"open({str(tmp_path / 'made')!r}, 'w')"}
    assert fetch(address, "/api/picture", TWO | {"model": model}).status == 422
    assert not list(tmp_path.iterdir())


def test_only_the_page_is_served(fetch, address):
    assert fetch(address, "/../server.py").status == 404


def test_a_long_exact_solve_is_stopped_and_the_next_is_answered(fetch):
    spots = np.random.default_rng(0).uniform(-3, 3, (MAX_POINTS, 2)).round(2)
    points = [{"at": list(map(str, at)), "side": i % 2} for i, at in enumerate(spots)]
    slow = {"points": points, "model": {"kind": "soft", "kernel": "poly", "degree": "7"}}
    server = uvicorn.Server(uvicorn.Config(create_app(solve_seconds=1), log_level="warning", ws="none"))
    with launch.listen(0) as listener:
        address, thread = launch.address_of(listener), threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            stopped = fetch(address, "/api/working", slow)
            assert (stopped.status, "took too long" in stopped.body["message"]) == (503, True)
            assert fetch(address, "/api/working", TWO).body["support"] == [0, 1]
        finally:
            server.should_exit = True
            thread.join()


def test_a_worker_that_dies_is_replaced():
    worker = Worker("os:getpid", seconds=30)
    worker.start()
    try:
        with pytest.raises(RuntimeError, match="process ended"):
            worker.run("os:_exit", 1)
        with pytest.raises(ValueError, match="invalid literal"):
            worker.run("builtins:int", "x")
        assert (worker.run("builtins:abs", -2), worker.state) == (2, "ready")
    finally:
        worker.close()


SLOW_TO_COMPILE = """
import time, numba.extending
def stub(): pass
numba.extending.overload(stub)(lambda: time.sleep({seconds}) or (lambda: 0))
numba.njit(lambda: stub())()
"""


def test_compiling_is_reported_and_does_not_count_as_solving():
    def compile_for(seconds):
        return worker.run("builtins:exec", f"exec({SLOW_TO_COMPILE.format(seconds=seconds)!r}, {{}})")

    worker, states = Worker("os:getpid", seconds=120, compiles=True), set()
    worker.start()
    try:
        compile_for(0)  # Numba's own start is no compilation.
        worker.seconds = 1
        with ThreadPoolExecutor() as threads:
            job = threads.submit(compile_for, 1.5)
            while wait([job], timeout=0.1).not_done:
                states.add(worker.state)
        assert (job.exception(), "compiling" in states, worker.state) == (None, True, "ready")
    finally:
        worker.close()


def test_play_prints_its_address_and_opens_it(monkeypatch, capsys):
    opened, done = [], threading.Event()
    monkeypatch.setattr(webbrowser, "open", lambda address: (opened.append(address), done.set()))
    monkeypatch.setattr(launch, "serve", lambda listener: done.wait(30))
    assert main(["play", "--port", "0"]) == 0
    assert opened[0].startswith("http://127.0.0.1:")
    assert opened[0] in capsys.readouterr().out


def test_a_busy_port_is_an_error_only_if_it_was_asked_for(monkeypatch, capsys):
    with launch.listen(0) as busy:
        port = busy.getsockname()[1]
        assert main(["play", "--no-browser", "--port", str(port)]) == 1
        assert f"Port {port} is in use" in capsys.readouterr().err
        monkeypatch.setattr(launch, "USUAL_PORT", port)
        with launch.listen(None) as other:
            assert other.getsockname() != busy.getsockname()


def test_a_missing_extra_is_one_line(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert main(["play", "--no-browser", "--port", "0"]) == 1
    assert (
        capsys.readouterr().err
        == "Error: The playground needs separatrix[play]; in the project's folder: pip install '.[play]'\n"
    )


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_ends_it_quietly_even_while_the_solver_starts(fetch):
    command = [sys.executable, "-m", "separatrix", "play", "--no-browser", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as server:
        try:
            assert fetch(server.stdout.readline().split()[4], "/api/working", TWO).status == 200
            os.killpg(server.pid, signal.SIGINT)
            # The pipes close only when the workers have gone too.
            assert (server.communicate(timeout=60), server.returncode) == (("", ""), 0)
        finally:
            server.kill()
