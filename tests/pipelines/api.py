"""A mock of the comments and issues of GitHub or GitLab, on loopback."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "walnut-ferry-compass"
PERSON = {"id": 1, "login": "reviewer", "type": "User"}
JOB = {"id": 2, "login": "github-actions[bot]", "type": "Bot"}


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        self.server.requests.append((self.command, self.path, str(self.headers)))
        url, headers = urlsplit(self.path), {}
        if self.server.fault and (faulty := self.server.fault(self.command, self.path)):
            status, data, headers = faulty
        elif self.headers.get("Authorization") != f"Bearer {TOKEN}":
            status, data = 401, {"message": f"Bad credentials: {self.headers.get('Authorization')}"}
        else:
            status, data = self.server.reply(self.command, url.path, parse_qs(url.query), json.loads(sent or "{}"))
        data = json.dumps(data).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(data))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = answer

    def log_message(self, *_):
        return None


class Api(ThreadingHTTPServer):
    """One repository with request 7. Its token may edit anyone's post, as a maintainer's may."""

    def __init__(self, kind):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.is_gitlab = f"http://127.0.0.1:{self.server_port}", kind == "gitlab"
        self.account = {"id": 3, "login": "project_5_bot"} if self.is_gitlab else JOB
        self.comments, self.issues, self.requests = [], [], []
        self.last_commit, self.fault = "a" * 40, None

    def env(self, commit="a" * 40, run="1"):
        """A job's variables, but for GitHub's event."""
        if self.is_gitlab:
            job = {"CI_MERGE_REQUEST_IID": "7", "CI_COMMIT_SHA": commit, "CI_PIPELINE_ID": run}
            return job | {"GITLAB_CI": "true", "CI_API_V4_URL": self.url, "CI_PROJECT_ID": "5", "GITLAB_TOKEN": TOKEN}
        return {"GITHUB_API_URL": self.url, "GITHUB_REPOSITORY": "o/r", "GITHUB_TOKEN": TOKEN, "GITHUB_RUN_ID": run}

    def add(self, posts, author, body, **more):
        posts.append({"id": len(posts) + 1, "author": author, "body": body, "is_open": True, **more})
        return posts[-1]

    def _account(self, account):
        return {"id": account["id"], "username": account["login"]} if self.is_gitlab else account

    def _shown(self, posts, post):
        shown = {"author" if self.is_gitlab else "user": self._account(post["author"])}
        if posts is self.comments:
            return shown | {"id": post["id"], "body": post["body"]}
        if self.is_gitlab:
            return shown | {"id": 900 + post["id"], "iid": post["id"], "description": post["body"]}
        return shown | {"id": 900 + post["id"], "number": post["id"], "body": post["body"]}

    def reply(self, method, path, query, sent):
        if self.is_gitlab:
            request, issues = "/projects/5/merge_requests/7", "/projects/5/issues"
            comments = comment = f"{request}/notes"
            edit, state, issue_text, closing = "PUT", "opened", "description", ("state_event", "close")
        else:
            request, issues = "/repos/o/r/pulls/7", "/repos/o/r/issues"
            comments, comment = f"{issues}/7/comments", f"{issues}/comments"
            edit, state, issue_text, closing = "PATCH", "open", "body", ("state", "closed")
        if path == "/user" and self.account is not JOB:
            return 200, self._account(self.account)
        if path == request:
            return 200, {"sha": self.last_commit} if self.is_gitlab else {"head": {"sha": self.last_commit}}
        for posts, listing, parent, field in (
            (self.comments, comments, comment, "body"),
            (self.issues, issues, issues, issue_text),
        ):
            if len(sent.get(field, "")) > 65_536:
                return 422, {"message": "Body is too long"}
            if (method, path) == ("GET", listing):
                found = [post for post in posts if post["is_open"] or query.get("state") != [state]]
                found = found[::-1] if self.is_gitlab else found
                size, page = min(int(query.get("per_page", [30])[0]), 100), int(query.get("page", [1])[0])
                return 200, [self._shown(posts, post) for post in found[(page - 1) * size : page * size]]
            if (method, path) == ("POST", listing):
                return 201, self._shown(posts, self.add(posts, self.account, sent[field], title=sent.get("title")))
            if method == edit and (number := re.fullmatch(rf"{parent}/(\d+)", path)):
                post = posts[int(number[1]) - 1]
                post.update(body=sent[field], is_open=closing not in sent.items())
                return 200, self._shown(posts, post)
        return 403, {"message": "Resource not accessible by integration"}


@contextmanager
def serving(kind):
    with Api(kind) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
