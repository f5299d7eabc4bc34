"""Real Vault, PostgreSQL and Consul on loopback, for the cases that say `servers = ["vault"]`.

Each keeps its data in a scratch folder, and gives the environment for its provider and its command line.
"""

import json
import os
import re
import secrets
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tests.live.kubernetes_api import HOST, START_SECONDS, free_ports
from tests.live.tools import TOOLS, Failed

PROGRAMS = TOOLS / "bin"
_NOBODY = 65534


class Server(NamedTuple):
    command: list[str | Path]
    env: dict[str, str]
    """For its clients."""
    probe: list[str | Path]
    """A client's command that succeeds once the server is ready."""
    account: dict[str, Any] | None = None
    """Options for Popen that run it as another user."""


@contextmanager
def running(name: str) -> Iterator[dict[str, str]]:
    """Starts an empty server, waits until it answers, and yields the environment for its clients."""
    if name not in _SERVERS:
        raise Failed(f"There is no server named {name}. The servers are {', '.join(_SERVERS)}.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=f"tfsift-{name}-")))
        server = _SERVERS[name](folder)
        log = stack.enter_context((folder / "server.log").open("wb"))
        process = subprocess.Popen(server.command, cwd=folder, env={}, stdout=log, stderr=log, **(server.account or {}))
        stack.callback(_stop, process)
        deadline = time.monotonic() + START_SECONDS
        while subprocess.run(server.probe, env=server.env, cwd=folder, capture_output=True).returncode:
            if time.monotonic() > deadline or process.poll() is not None:
                raise Failed(f"{name} did not start:\n{(folder / 'server.log').read_text()[-2000:]}")
            time.sleep(0.3)
        yield server.env


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.send_signal(signal.SIGINT)  # on SIGTERM, PostgreSQL waits until every client has left
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:  # Consul sometimes logs the signal and runs on
        process.kill()
        process.wait()


def _vault(folder: Path) -> Server:
    (port,) = free_ports(1)  # it also takes the next one for a cluster, and starts without that if it is in use
    token = secrets.token_hex()
    flags = [f"-dev-listen-address={HOST}:{port}", f"-dev-root-token-id={token}"]
    flags.append("-dev-no-store-token")  # the default overwrites ~/.vault-token
    env = {"VAULT_ADDR": f"http://{HOST}:{port}", "VAULT_TOKEN": token, "VAULT_CONFIG_PATH": str(folder / "none")}
    return Server([PROGRAMS / "vault", "server", "-dev", *flags], env, [PROGRAMS / "vault", "read", "secret/config"])


def _consul(folder: Path) -> Server:
    ports = dict(zip(["http", "server", "serf_lan"], free_ports(3), strict=True))
    token = secrets.token_hex()
    config = {
        "node_name": "stage",
        "bind_addr": HOST,
        "client_addr": HOST,
        "ports": ports | {"dns": -1, "grpc": -1, "serf_wan": -1},  # the defaults are fixed numbers
        "disable_update_check": True,
        "primary_datacenter": "dc1",
        "acl": {"enabled": True, "default_policy": "deny", "tokens": {"master": token, "agent": token}},
    }
    (folder / "consul.json").write_text(json.dumps(config))
    env = {"CONSUL_HTTP_ADDR": f"{HOST}:{ports['http']}", "CONSUL_HTTP_TOKEN": token}
    consul = PROGRAMS / "consul"
    return Server([consul, "agent", "-dev", "-config-file=consul.json"], env, [consul, "acl", "policy", "list"])


def _postgresql(folder: Path) -> Server:
    (port,) = free_ports(1)
    password = secrets.token_hex()
    (folder / "password").write_text(password)
    programs = PROGRAMS
    account: dict[str, Any] = {}
    if os.geteuid() == 0:
        # PostgreSQL needs an unprivileged account, which cannot read under /root, so it gets its own copy.
        account = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
        for path in folder, folder / "password":
            os.chown(path, _NOBODY, _NOBODY)
        programs = _copy_postgresql(folder)
    settings = ["--username=postgres", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8"]
    create = [str(programs / "initdb"), "data", "--no-sync", "--no-locale", *settings]
    subprocess.run(create, cwd=folder, env={"TZ": "GMT"}, check=True, stdout=subprocess.DEVNULL, **account)
    flags = ["-D", "data", "-F", "-h", HOST, "-p", str(port), "--unix_socket_directories="]
    env = {"PGHOST": HOST, "PGPORT": str(port), "PGUSER": "postgres", "PGPASSWORD": password, "PGSSLMODE": "disable"}
    return Server([programs / "postgres", *flags], env, [PROGRAMS / "psql", "-c", "select"], account)


def _copy_postgresql(folder: Path) -> Path:
    """Gives the copy's `bin`. The programs name their prefix in strings that conda pads with zeros for rewriting."""
    needed = ["lib", "share", "bin/initdb", "bin/postgres"]
    subprocess.run(["cp", "-R", "--parents", *needed, folder], cwd=TOOLS, check=True, umask=0o022)
    old, new = bytes(TOOLS), bytes(folder)

    def moved(string: re.Match[bytes]) -> bytes:
        return string[0].rstrip(b"\0").replace(old, new).ljust(len(string[0]), b"\0")

    for program in (folder / "bin").iterdir():
        program.write_bytes(re.sub(re.escape(old) + rb"[^\0]*\0+", moved, program.read_bytes()))
    return folder / "bin"


_SERVERS = {"vault": _vault, "postgresql": _postgresql, "consul": _consul}
