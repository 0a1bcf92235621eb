import os
import warnings
from contextlib import ExitStack
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

_common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=120, derandomize=True, **_common)
settings.register_profile("long", max_examples=10_000, derandomize=False, **_common)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(autouse=True)
def strict_arithmetic():
    """A NumPy warning would reach the user's terminal."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        yield


@pytest.fixture
def file(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a small file take the paths of a large one: many blocks, through Arrow."""
    for name, value in {
        "files.unpacking.HEAD_BYTES": 512,
        "files.blocks.FIRST_BLOCK_BYTES": 512,
        "files.blocks.BLOCK_BYTES": 512,
        "files.blocks.BYTES_PER_COLUMN": 0,
        "files.fast_parser.MIN_BYTES_FOR_ARROW": 1,
        "files.fast_parser.MANY_VALUES": 4,
        "files.fast_parser.MIN_TEXTS_TO_DECODE": 40,
    }.items():
        monkeypatch.setattr(f"rulecover.reading.{name}", value)
    monkeypatch.setattr("rulecover.reports.csv_output.MIN_CELLS_FOR_ARROW", 0)


@pytest.fixture(scope="session")
def server_of():
    """Each engine starts when it is first asked for."""
    from tests.engines import started

    with ExitStack() as stack:
        yield cache(lambda dialect: stack.enter_context(started(dialect)))
