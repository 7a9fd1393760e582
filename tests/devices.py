"""``pytest tests/svm tests/engine --device cuda`` runs the engine's own tests with the card as every SVM's default."""

import gc
import shutil
import sys

import pytest

# Tests of what the card does not have, by a part of their names.
CPU_ONLY = {
    "test_a_forked_child": "CUDA does not survive a fork",
    "test_a_thin_margin_among_few_rows_takes_few_steps": "it counts on the CPU's steps being many",
    "test_the_search_for_a_thin_margin_stops_at_max_time": "it counts on how much the CPU does in its first round",
}


def pytest_addoption(parser):
    parser.addoption("--device", choices=["cpu", "cuda", "stand-in"], default="cpu", help="where SVMs run by default")


def pytest_configure(config):
    if (device := config.getoption("device")) == "cpu":
        return
    from separatrix import svm
    from separatrix.engine.cuda.device import why_no_device

    if device == "stand-in":
        import stand_in

        sys.modules.update(stand_in.MODULES)
    if reason := why_no_device():
        raise pytest.UsageError(reason)
    for estimator in (svm.SVC, svm.NuSVC, svm.SVR, svm.NuSVR, svm.OneClassSVM):
        estimator.__init__.__kwdefaults__["device"] = "cuda"


def pytest_collection_modifyitems(config, items):
    for item in items if config.getoption("device") != "cpu" else ():
        for reason in (reason for part, reason in CPU_ONLY.items() if part in item.name):
            item.add_marker(pytest.mark.skip(reason=reason))


@pytest.fixture(autouse=True)
def _loading_onto_the_device(request, monkeypatch):
    """A loaded model is on the CPU, and tests compare it bit for bit with the one that was saved."""
    if request.config.getoption("device") != "cpu" and request.path.parent.name == "svm":
        from separatrix.svm import base

        restore = base.restore
        monkeypatch.setattr(base, "restore", lambda model, state: restore(model.set_params(device="cuda"), state))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    try:
        return (yield)
    except (Exception, pytest.fail.Exception) as error:
        is_refusal = "is Python code, which the card cannot run" in f"{error} {error.__context__}"
        if is_refusal and item.config.getoption("device") != "cpu":
            pytest.skip("the card cannot run a Python function as a kernel")
        raise


def limit_memory(cupy, megabytes):
    """Allow only so much more. The ``cupy`` fixture lifts the limit again."""
    pool = cupy.get_default_memory_pool()
    if pool.used_bytes():
        gc.collect()
    pool.free_all_blocks()
    pool.set_limit(size=pool.used_bytes() + pool.free_bytes() + int(megabytes * 2**20))


@pytest.fixture(params=["cuda", "stand-in"])
def cupy(request, monkeypatch):
    """A test that asks for it runs twice: on a real card, and on the stand-in."""
    from separatrix.engine.cuda.device import why_no_device

    if request.param == "stand-in":
        if not (shutil.which("g++") and sys.platform == "linux"):
            pytest.skip("the stand-in for a card needs Linux and g++")
        import stand_in

        for name, module in stand_in.MODULES.items():
            monkeypatch.setitem(sys.modules, name, module)
    elif request.config.getoption("device") == "stand-in" or why_no_device():
        pytest.skip("there is no CuPy or no NVIDIA card")
    pool = sys.modules["cupy"].get_default_memory_pool()
    limit = pool.get_limit()
    yield sys.modules["cupy"]
    pool.set_limit(size=limit)
