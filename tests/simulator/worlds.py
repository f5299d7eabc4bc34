"""Where scenarios run: on the simulator's own Terraform and cloud, or on real Terraform and a real Vault."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Protocol

from tests.live import providers, servers, tools
from tests.live.mocks import without_credentials
from tests.simulator.scenario import Value
from tests.simulator.terraform import commands
from tests.simulator.terraform.modules import TerraformError
from tests.simulator.terraform.provider import MemoryCloud


class Cloud(Protocol):
    is_failing: bool

    def read(self, type: str, name: str) -> dict[str | None, Value]:
        """An object's map, and under None its other argument."""

    def write(self, type: str, name: str, key: str | None, value: Value) -> None: ...


class World(Protocol):
    is_live: bool
    env: dict[str, str]
    """The whole environment for Terraform and tfsift."""

    def empty_cloud(self) -> AbstractContextManager[Cloud]: ...

    def terraform(self, folder: Path, words: list[str], env: Mapping[str, str]) -> bytes:
        """Gives the standard output, or raises TerraformError."""


@contextmanager
def open_world(is_live: bool) -> Iterator[World]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tfsift-simulator-"))).resolve()
        env = without_credentials(os.environ, folder) | {"GIT_CONFIG_NOSYSTEM": "1", "CHECKPOINT_DISABLE": "1"}
        # The HCL grammar takes seconds to build, so tfsift keeps the cache that it has.
        env["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
        if is_live:
            tools.install()
            env |= providers.quick(folder, ()) | stack.enter_context(servers.running("vault"))
            yield LiveWorld(env | stack.enter_context(_running_provider(env, folder)))
        else:
            yield OfflineWorld(env, folder / "terraform")


@contextmanager
def _running_provider(env: dict[str, str], folder: Path) -> Iterator[dict[str, str]]:
    """One process of the provider serves every command, which saves a third of the time."""
    program = next(tools.PLUGINS.glob("registry.terraform.io/hashicorp/vault/*/*/*"))
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([program, "-debug"], env=env | {"TMPDIR": str(folder)}, **pipes) as process:
        try:
            setting = next(line for line in process.stdout or () if "TF_REATTACH_PROVIDERS=" in line)
            yield {"TF_REATTACH_PROVIDERS": setting.split("'")[1]}
        finally:
            process.kill()


class OfflineWorld:
    is_live = False

    def __init__(self, env: dict[str, str], program: Path) -> None:
        program.touch(0o700)  # only so that tfsift finds it
        self.env, self._program = env | {"TFSIFT_BINARY": str(program)}, program

    @contextmanager
    def empty_cloud(self) -> Iterator[Cloud]:
        self._cloud = MemoryCloud()
        with commands.standing_in(self._program, self._cloud):
            yield self._cloud

    def terraform(self, folder: Path, words: list[str], env: Mapping[str, str]) -> bytes:
        return commands.run(self._cloud, folder, words, env)


class LiveWorld:
    is_live = True

    def __init__(self, env: dict[str, str]) -> None:
        self._program = tools.TOOLS / "bin/terraform"
        self.env = env | {"TFSIFT_BINARY": str(self._program), "TF_INPUT": "0"}
        self._vault = _Vault(env["VAULT_ADDR"].removeprefix("http://"), env["VAULT_TOKEN"])
        self._vault.call("POST", "sys/mounts/pki", {"type": "pki"})

    @contextmanager
    def empty_cloud(self) -> Iterator[Cloud]:
        self._vault.clear()
        yield self._vault

    def terraform(self, folder: Path, words: list[str], env: Mapping[str, str]) -> bytes:
        done = subprocess.run([self._program, *words], cwd=folder, env=env, capture_output=True, timeout=600)
        if done.returncode:
            raise TerraformError(done.stderr.decode())
        return done.stdout


class _Vault:
    is_failing = False
    _ENTITIES, _ROLES = "identity/entity/name", "pki/roles"

    def __init__(self, address: str, token: str) -> None:
        self._address, self._token = address, token

    def call(self, method: str, path: str, body: Any = None) -> dict[str, Any]:
        headers = {"X-Vault-Token": self._token, "Content-Type": "application/merge-patch+json"}
        with closing(HTTPConnection(self._address, timeout=60)) as connection:
            connection.request(method, f"/v1/{path}", body and json.dumps(body), headers)
            response = connection.getresponse()
            answer = json.loads(response.read() or "{}")
        if answer.get("errors"):
            raise tools.Failed(f"Vault refused {method} {path}: {answer['errors']}")
        return answer.get("data") or {}

    def clear(self) -> None:
        for folder in (self._ENTITIES, self._ROLES):
            for name in self.call("LIST", folder).get("keys", ()):
                self.call("DELETE", f"{folder}/{name}")

    def read(self, type: str, name: str) -> dict[str | None, Value]:
        if type == "vault_identity_entity":
            return self.call("GET", f"{self._ENTITIES}/{name}")["metadata"] or {}
        if type == "vault_policy":
            return {None: self.call("GET", f"sys/policies/acl/{name}")["policy"]}
        return {None: str(self.call("GET", f"{self._ROLES}/{name}")["ttl"])}

    def write(self, type: str, name: str, key: str | None, value: Value) -> None:
        if key is None:
            self.call("PATCH", f"{self._ROLES}/{name}", {"ttl": value})
        else:
            entries = {key: value for key, value in (self.read(type, name) | {key: value}).items() if value is not None}
            self.call("POST", f"{self._ENTITIES}/{name}", {"metadata": entries})
