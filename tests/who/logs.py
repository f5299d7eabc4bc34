"""Loopback mocks of CloudTrail, STS and Cloud Logging, and records for them to serve."""

import contextlib
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

ACCOUNT = "111111111111"
_DAY = "2025-03-02"


def role(name, session, **identity):
    issuer = {"type": "Role", "userName": name, "arn": f"arn:aws:iam::{ACCOUNT}:role/{name}"}
    arn = f"arn:aws:sts::{ACCOUNT}:assumed-role/{name}/{session}"
    return {
        "userIdentity": {"type": "AssumedRole", "arn": arn, "sessionContext": {"sessionIssuer": issuer}, **identity}
    }


PERSON = role("admin", "on-call") | {"sessionCredentialFromConsole": "true"}
CONFIG = role("AWSServiceRoleForConfigRemediation", "remediation", invokedBy="config.amazonaws.com")
SCALER = role(
    "AWSServiceRoleForApplicationAutoScaling_ECSService", "a", invokedBy="ecs.application-autoscaling.amazonaws.com"
)
PIPELINE = role("deploy", "pipeline") | {"userAgent": "[Terraform/1.15.5 terraform-provider-aws/6.46.0]"}
ROBOT = role("tagger", "run-7")


def call(who, name, request, **more):
    service, _, event = name.partition(":")
    return who | {"eventSource": f"{service}.amazonaws.com", "eventName": event, "requestParameters": request} | more


def tagging(who, resource_id, key="Hold", value="yes", event="CreateTags", **more):
    request = {
        "resourcesSet": {"items": [{"resourceId": resource_id}]},
        "tagSet": {"items": [{"key": key, "value": value}]},
    }
    return call(who, f"ec2:{event}", request, **more)


def time_of(age):
    """One second earlier for each step back in a log."""
    seconds = 12 * 3600 - age
    return f"{_DAY}T{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}Z"


def dated(records):
    return [{"eventTime": time_of(age), "readOnly": False} | record for age, record in enumerate(records)]


def entry(who, method, name, request=None, service="compute", client="google-cloud-sdk", payload=None, **more):
    fields = {
        "serviceName": f"{service}.googleapis.com",
        "methodName": method,
        "resourceName": name,
        "request": request,
        "authenticationInfo": {"principalEmail": who},
        "requestMetadata": {"callerSuppliedUserAgent": client},
    }
    return {"protoPayload": fields | (payload or {}), **more}


class Clouds:
    """Records and entries come newest first."""

    def __init__(self):
        self.records, self.entries, self.calls = [], [], []
        self.account, self.errors = ACCOUNT, []
        """`errors` answer the next lookups: a code for CloudTrail, a status for Google."""

    def asked(self, name):
        return [request for called, request, _ in self.calls if called == name]

    def answer(self, path, headers, body):
        credentials = headers.get("Authorization", "")
        if path == "/token":
            self.calls.append(("token", parse_qs(body), credentials))
            return 200, {"access_token": "refreshed", "expires_in": 3600}
        if path == "/v2/entries:list":
            self.calls.append(("entries.list", json.loads(body), credentials))
            return self._entries(json.loads(body))
        if headers.get("X-Amz-Target"):
            self.calls.append((headers["X-Amz-Target"].rpartition(".")[2], json.loads(body), credentials))
            return self._events(json.loads(body))
        request = {name: values[0] for name, values in parse_qs(body).items()}
        action = request["Action"]
        self.calls.append((action, request, credentials))
        result = f"<Account>{self.account}</Account>"
        if action == "AssumeRole":
            self.account = request["RoleArn"].split(":")[4]
            keys = (
                "<AccessKeyId>assumed</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>"
            )
            result = f"<Credentials>{keys}</Credentials>"
        return 200, f"<{action}Response><{action}Result>{result}</{action}Result></{action}Response>"

    def _events(self, request):
        if self.errors:
            return 400, {"__type": self.errors.pop(0), "message": "No."}
        start = int(request.get("NextToken", 0))
        page = {
            "Events": [{"CloudTrailEvent": json.dumps(record)} for record in dated(self.records)[start : start + 50]]
        }
        return 200, page | ({"NextToken": str(start + 50)} if start + 50 < len(self.records) else {})

    def _entries(self, request):
        if self.errors:
            return self.errors.pop(0), {"error": {}}
        if len(request["filter"]) > 20_000:
            return 400, {"error": {}}
        if "pageToken" not in request:  # a page can be empty and still have a token
            return 200, {"nextPageToken": "1"}
        names = [*re.findall(r'"([\w-]+/[\w.@-]+)"', request["filter"])]
        found = [
            {"timestamp": time_of(age)} | logged
            for age, logged in enumerate(self.entries)
            if any(name in logged["protoPayload"]["resourceName"] for name in names) or "=~" in request["filter"]
        ]
        return 200, {"entries": found}


@contextlib.contextmanager
def serving(clouds, env=os.environ):
    """Yields the environment in which no library asks anything but this server."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            status, answer = clouds.answer(self.path, self.headers, body)
            data = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        clouds.url = url = f"http://127.0.0.1:{server.server_address[1]}"
        own = ("AWS_", "GOOGLE_", "GCLOUD_", "CLOUDSDK_")
        try:
            yield {name: value for name, value in env.items() if not name.startswith(own)} | {
                "AWS_ENDPOINT_URL": url,
                "AWS_ACCESS_KEY_ID": "testing",
                "AWS_SECRET_ACCESS_KEY": "testing",
                "AWS_CONFIG_FILE": os.devnull,
                "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
                "AWS_EC2_METADATA_DISABLED": "true",
                "GOOGLE_LOGGING_CUSTOM_ENDPOINT": f"{url}/v2/",
                "GOOGLE_OAUTH_ACCESS_TOKEN": "testing",
                "CLOUDSDK_CONFIG": os.devnull,
                "NO_GCE_CHECK": "true",
                "no_proxy": "127.0.0.1",
            }
        finally:
            server.shutdown()
