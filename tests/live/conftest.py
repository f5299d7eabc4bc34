from contextlib import ExitStack

import pytest

from tests.live.tools import Failed


def pytest_configure(config):
    config.addinivalue_line("markers", "exhaustive: a live test that only `make test-live-all` runs")


class Held:
    """Keeps the latest stage up, because staging is slow and the tests that share one run in a row."""

    def __init__(self):
        self._stack = ExitStack()
        self._key = self._value = None

    def get(self, key, make):
        """`make` gives a context manager, and is called unless the last call had the same key."""
        if self._key != key:
            self.close()
            self._key = key
            self._value = self._stack.enter_context(make())
        if self._value is None:
            raise Failed(f"Staging {key} failed in an earlier test.")
        return self._value

    def close(self):
        self._key = self._value = None
        self._stack.close()


@pytest.fixture(scope="module")
def held():
    stages = Held()
    yield stages
    stages.close()
