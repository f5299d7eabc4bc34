"""A mock of HCP Terraform's API on loopback: enough for `init`, for runs, and for a workspace's state."""

import json
import re
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "maple-harbour-lantern"


def _item(kind, name, attributes, **related):
    links = {key: {"data": {"type": other, "id": identifier}} for key, (other, identifier) in related.items()}
    return {"type": kind, "id": name, "attributes": attributes, "relationships": links}


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        path, _, query = self.path.partition("?")
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        server.requests.append((self.command, path, token, body))
        if path.startswith("/api/") and not path.endswith("/ping") and token != TOKEN:
            status, data, headers = 401, {}, {}
        else:
            status, data, headers = server.reply(self.command, path, query, body)
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        self.send_response(status)
        usual = {"TFP-API-Version": "2.6", "Content-Type": "application/json", "Content-Length": str(len(data))}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = answer

    def log_message(self, *_):
        return None


class Hcp(ThreadingHTTPServer):
    """One workspace, `acme/web`. A run ends at once; `planner` makes its plan of the archive that was uploaded."""

    def __init__(self, certificate, key):
        super().__init__(("127.0.0.1", 0), _Handler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = self.download_url = f"https://{self.host}"
        self.run_url = f"{self.url}/app/acme/workspaces/web/runs/run-1"
        self.block = (
            f'terraform {{\n  cloud {{\n    hostname     = "{self.host}"\n    organization = "acme"\n'
            '    workspaces {\n      name = "web"\n    }\n  }\n}\n'
        )
        self.requests, self.plan, self.planner, self.state = [], {}, None, None
        self.mode, self.is_admin, self.plan_status, self.log = "remote", True, "finished", "Planned."
        self.workspace_of_run = "web"

    def created(self, kind):
        """The attributes of each run or configuration version that was asked for."""
        posted = (body for method, path, _, body in self.requests if method == "POST" and path.endswith(kind))
        return [json.loads(body)["data"]["attributes"] for body in posted]

    def reply(self, _method, path, query, body):
        if path == "/upload" and self.planner:
            self.plan = self.planner(body)
        if path.endswith("/json-output"):
            return (307, b"", {"Location": f"{self.download_url}/download"}) if self.is_admin else (404, {}, {})
        found = next((data for pattern, data in self._routes(query).items() if re.fullmatch(pattern, path)), None)
        return (404, {}, {}) if found is None else (200, found, {})

    def _routes(self, query):
        settings = {
            "name": "web",
            "execution-mode": self.mode,
            "operations": self.mode != "local",
            "terraform-version": "latest",
            "permissions": {"can-queue-run": True},
        }
        workspace = _item("workspaces", "ws-1", settings, organization=("organizations", "acme"))
        of_run = workspace | {"attributes": settings | {"name": self.workspace_of_run}}
        version = _item("configuration-versions", "cv-1", {"status": "uploaded", "upload-url": f"{self.url}/upload"})
        plan = _item("plans", "plan-1", {"status": self.plan_status, "log-read-url": f"{self.url}/log"})
        status = "errored" if self.plan_status == "errored" else "planned_and_finished"
        attributes = {"status": status, "has-changes": True, "actions": {}, "permissions": {}}
        run = _item("runs", "run-1", attributes, plan=("plans", "plan-1"), workspace=("workspaces", "ws-1"))
        state = _item("state-versions", "sv-1", {"hosted-state-download-url": f"{self.url}/state", "serial": 1})
        return {
            "/.well-known/terraform.json": {"tfe.v2": "/api/v2/", "tfe.v2.1": "/api/v2/"},
            ".*/ping|/upload": {},
            ".*/entitlement-set": {"data": _item("entitlement-sets", "acme", {"operations": True})},
            ".*/workspaces/(web|ws-1)": {"data": workspace},
            ".*/configuration-versions(/cv-1)?": {"data": version},
            "/api/v2/runs(/run-1)?": {"data": run, "included": [plan, of_run]},
            ".*/plans/plan-1": {"data": plan},
            ".*/(task-stages|run-events|vars|all-vars)": {"data": []},
            ".*/current-state-version": self.state and {"data": state},
            "/state": self.state,
            "/download": self.plan,
            "/log": f"\x02{self.log}\n\x03".encode() if "offset=0" in query else b"",
        }


@contextmanager
def hcp(folder):
    """Yields the server. Its `env` makes a client trust it, and gives the token."""
    certificate, key = folder / "hcp.crt", folder / "hcp.key"
    if not certificate.exists():
        request = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        names = ["-subj", "/CN=mock", "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run([*request, *names, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    with Hcp(certificate, key) as server:
        configuration = folder / f"{server.server_port}.tfrc"
        configuration.write_text(f'credentials "{server.host}" {{\n  token = "{TOKEN}"\n}}\n')
        server.env = {"SSL_CERT_FILE": str(certificate), "TF_CLI_CONFIG_FILE": str(configuration)}
        server.env |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
