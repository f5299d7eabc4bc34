"""The mock clouds, and an environment that points every client at them."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.live.kubernetes_api import kubernetes_api
from tests.live.tools import TOOLS, VENV, Failed

# Anything that could carry a developer's credentials, or point a tool at their files, backends or proxies.
_PRIVATE = (
    *("AWS_", "BOTO_", "MOTO_", "GOOGLE_", "GCE_", "GCLOUD_", "CLOUDSDK_", "ARM_", "AZURE_", "KUBE"),
    *("VAULT_", "CONSUL_", "PG"),
    *("GITHUB_", "GH_", "GITEA_", "GITLAB_", "CI_", "RUNNER_", "TFSIFT_TOKEN"),
    *("TF_", "TOFU_", "TERRAFORM_", "TG_", "TERRAGRUNT_", "GIT_", "XDG_"),
)


def without_credentials(inherited: Mapping[str, str], home: Path) -> dict[str, str]:
    """The environment with no cloud settings, and a home that has no ~/.aws, ~/.kube or ~/.terraformrc."""
    kept = {
        name: value
        for name, value in inherited.items()
        if not name.upper().startswith(_PRIVATE) and not name.upper().endswith("_PROXY")
    }
    return kept | {"HOME": str(home)}


@contextmanager
def clouds(home: Path, *, aws: bool, kubernetes: bool) -> Iterator[dict[str, str]]:
    """Runs empty mocks, and yields the whole environment for their clients. Google's is the proxy too."""
    env = without_credentials(os.environ, home) | {"AWS_EC2_METADATA_DISABLED": "true"}
    with ExitStack() as stack:
        google = stack.enter_context(_server(env, sys.executable, Path(__file__).with_name("google_api.py")))
        env |= {
            "HTTP_PROXY": f"http://{google}",
            "HTTPS_PROXY": f"http://{google}",
            "NO_PROXY": "127.0.0.1",
            "GCE_METADATA_HOST": google,
            "GOOGLE_OAUTH_ACCESS_TOKEN": "testing",
            "GOOGLE_COMPUTE_CUSTOM_ENDPOINT": f"http://{google}/compute/v1/",
            "GOOGLE_CONTAINER_CUSTOM_ENDPOINT": f"http://{google}/v1/",
            "GOOGLE_RESOURCE_MANAGER_CUSTOM_ENDPOINT": f"http://{google}/v1/",
        }
        if aws:
            moto = stack.enter_context(_server(env, VENV / "bin/moto_server", "-H", "127.0.0.1", "-p"))
            env |= {
                "AWS_ENDPOINT_URL": f"http://{moto}",
                "AWS_ACCESS_KEY_ID": "testing",
                "AWS_SECRET_ACCESS_KEY": "testing",
                "AWS_DEFAULT_REGION": "us-east-1",
            }
        if kubernetes:
            env |= stack.enter_context(kubernetes_api(TOOLS / "bin"))
        yield env


@contextmanager
def _server(env: Mapping[str, str], *command: str | Path) -> Iterator[str]:
    """Runs a mock whose last argument is its port, and yields its host:port."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen([*command, str(port)], env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 120
            while not _listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise Failed(f"{command[0]} did not start: {log.read().decode(errors='replace')}")
                time.sleep(0.1)
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()
            process.wait()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
