import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

SNAPSHOTS = Path(__file__).parent.parent / "snapshots"
_OF_A_JOB = ("GITHUB_", "GITEA_", "GITLAB_", "CI_", "ATLANTIS_", "TFSIFT_TOKEN")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Keeps the tests out of the developer's cache. The live tests' tools have a folder of their own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("VISUAL", "true")
        # No cloud library may look for a metadata server.
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("NO_GCE_CHECK", "true")
        for name in ("NO_COLOR", "FORCE_COLOR", "TFSIFT_BINARY", "TF_WORKSPACE", "TF_DATA_DIR", "COLUMNS", "LINES"):
            patch.delenv(name, raising=False)
        # Tests that run in a CI job must not comment there, nor give that system's advice.
        for name in [name for name in os.environ if name.startswith(_OF_A_JOB)]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session", autouse=True)
def _interruptible():
    """A shell starts a background job with SIGINT ignored, and the commands under test would inherit that."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def golden():
    """Compares output with a file in snapshots/. `make snapshots` rewrites the files."""

    def compare(name, actual):
        path = SNAPSHOTS / name
        data = actual if isinstance(actual, bytes) else actual.encode()
        if os.environ.get("UPDATE_SNAPSHOTS"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        assert path.exists(), f"{path} is missing: run `make snapshots` and read the result"
        assert data.decode() == path.read_bytes().decode()

    return compare
