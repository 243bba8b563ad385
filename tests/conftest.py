import os
import signal
from pathlib import Path

import pytest

import mirlink
from reference import benchmarks


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_works():
    # A shell's background jobs ignore Ctrl-C, and so would their children.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("MIRLINK_TEST_DATA")
    if not folder:
        pytest.skip("needs real data: set MIRLINK_TEST_DATA to its folder")
    assert Path(folder).is_dir(), f"MIRLINK_TEST_DATA is not a folder: {folder}"
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def hmdd_495(data_dir):
    return benchmarks.hmdd_495(data_dir)


@pytest.fixture(scope="session")
def hmdd_550(data_dir):
    return benchmarks.hmdd_550(data_dir)


@pytest.fixture(scope="session")
def hmdd_853(data_dir):
    return benchmarks.hmdd_853(data_dir)


@pytest.fixture(scope="session")
def small():
    return mirlink.synthetic(70, 45, 450, seed=1)
