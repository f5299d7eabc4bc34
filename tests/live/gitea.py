"""A real Gitea on loopback, with a private repository `author/infra` and the accounts `author` and `robot`."""

import getpass
import os
import secrets
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx

from tests.builders import write_files
from tests.live.kubernetes_api import HOST, START_SECONDS, free_ports
from tests.live.tools import RUNNERS, Failed

REPOSITORY = "author/infra"
_SETTINGS = """\
RUN_USER = {user}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = {host}
HTTP_PORT = {port}
ROOT_URL = http://{host}:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


class Gitea:
    def __init__(self, url, password):
        self.url, self.password, self.tokens = url, password, {}

    def call(self, method, path, json=None, account="author"):
        """`path` may start with `repo/`, which stands for the repository."""
        path = path.replace("repo/", f"repos/{REPOSITORY}/", 1)
        headers = {"Authorization": f"Bearer {self.tokens[account]}"}
        response = httpx.request(
            method, f"{self.url}/api/v1/{path}", json=json, headers=headers, trust_env=False, verify=False, timeout=60
        )
        return response.raise_for_status().json() if response.content else response.raise_for_status()

    def new_token(self, account, *scopes):
        response = httpx.post(
            f"{self.url}/api/v1/users/{account}/tokens",
            json={"name": secrets.token_hex(4), "scopes": scopes},
            auth=(account, self.password),
            trust_env=False,
            timeout=60,
        )
        return response.raise_for_status().json()["sha1"]

    def clone_url(self, account=None):
        login = f"{account}:{self.tokens[account]}@" if account else ""
        return f"{self.url.replace('//', '//' + login)}/{REPOSITORY}.git"


@contextmanager
def gitea(folder):
    (port,) = free_ports(1)
    write_files(folder, {"custom/conf/app.ini": _SETTINGS.format(user=getpass.getuser(), host=HOST, port=port)})
    env = {"GITEA_WORK_DIR": str(folder), "HOME": str(folder), "PATH": os.environ["PATH"], "USER": getpass.getuser()}
    program, server = RUNNERS / "bin/gitea", Gitea(f"http://{HOST}:{port}", password := secrets.token_hex())
    with (folder / "server.log").open("wb") as log:
        process = subprocess.Popen([program, "web"], cwd=folder, env=env, stdout=log, stderr=log)
    try:
        _wait_for(server, process, folder / "server.log")
        first = ["--admin", "--username=author", f"--password={password}", "--email=author@example.com"]
        subprocess.run([program, "admin", "user", "create", *first], env=env, check=True, capture_output=True)
        server.tokens["author"] = server.new_token("author", "all")
        robot = {"username": "robot", "password": password, "email": "robot@example.com", "must_change_password": False}
        server.call("POST", "admin/users", robot)
        server.tokens["robot"] = server.new_token("robot", "write:issue", "read:repository", "read:user")
        server.call("POST", "user/repos", {"name": "infra", "private": True, "default_branch": "main"})
        # With this right the server would let it edit anyone's comment.
        server.call("PUT", "repo/collaborators/robot", {"permission": "admin"})
        yield server
    finally:
        process.kill()
        process.wait()


def _wait_for(server, process, log):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.HTTPError):
            httpx.get(f"{server.url}/api/v1/version", trust_env=False, verify=False).raise_for_status()
            return
        time.sleep(0.2)
    raise Failed(f"Gitea did not start:\n{log.read_text()[-2000:]}")
