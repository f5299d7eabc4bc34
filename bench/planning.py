"""Watch, verify and `--base` against Terraform alone, on the mock of AWS. BENCH_RESOURCES sets the size."""

import http.client
import os
import queue
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock

from bench.measuring import ROUNDS, Row
from tests.live.stage import Stage
from tfsift import Project, Review
from tfsift.workspace.watching import Event, Planning, Watcher

RESOURCES = int(os.environ.get("BENCH_RESOURCES", "300"))
DELAY = 0.1
SOURCE = f"""\
resource "aws_sns_topic" "many" {{
  count = {RESOURCES - 1}
  name  = "topic-${{count.index}}"
}}

resource "aws_sns_topic" "stamped" {{
  name = "stamped"
  tags = {{ At = plantimestamp() }}
}}
"""


@contextmanager
def delaying(url: str) -> Iterator[str]:
    """A loopback proxy that holds each call back, as the way to a cloud does."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            time.sleep(DELAY)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(http.client.HTTPConnection(url.removeprefix("http://"))) as upstream:
                upstream.request("POST", self.path, body, dict(self.headers))
                response = upstream.getresponse()
                self.send_response_only(response.status)
                for header in response.getheaders():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(response.read())

        def log_message(self, *_: object) -> None:
            return None

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _quickest(*works: Callable[[], object]) -> list[float]:
    def seconds(work: Callable[[], object]) -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    rounds = [[seconds(work) for work in works] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def _rows(stage: Stage, where: str) -> Iterator[Row]:
    events: queue.Queue[Event] = queue.Queue()
    project, saved = Project(stage.root), stage.saved_plan
    watcher = Watcher(Project(stage.root), events.put)

    def bare(*options: str) -> None:
        stage.terraform("plan", *options, "-out", saved)
        stage.terraform("show", "-json", saved)

    def next_review() -> None:
        while isinstance(event := events.get(), Planning):
            pass
        if not isinstance(event, Review):
            raise event

    def save() -> None:
        (stage.root / "swap").write_text(f"{SOURCE}# {time.time()}\n")
        (stage.root / "swap").replace(stage.root / "main.tf")
        next_review()

    def verify() -> None:
        words = ["tfsift", "patch", str(saved), "--verify", "--ignore-here", "aws_sns_topic.stamped", 'tags["At"]']
        said = subprocess.run(words, cwd=stage.root, capture_output=True, text=True, check=False).stderr
        if "Patch verified" not in said:  # giving up is quick
            raise SystemExit(said)

    watcher.start()
    try:
        next_review()
        whole, proof, watch = _quickest(bare, verify, save)
    finally:
        watcher.stop()
    size = f"{RESOURCES} resources, {where}"
    yield Row(f"`watch`, from a save to the review, {size}", watch, whole, "s", 0.6)
    yield Row(f"`--verify` on a saved plan, {size}", proof, whole, "s", 1.3)
    review = project.review(saved, wait_for_schemas=False)
    base, unrefreshed = _quickest(lambda: project.compare(review, "HEAD"), lambda: bare("-refresh=false"))
    yield Row(f"`--base`, {size}", base, unrefreshed, "s", 1.5)


def against_the_binary(_: Path) -> Iterator[Row]:
    with Stage({"main.tf": SOURCE}) as stage, delaying(stage.env["AWS_ENDPOINT_URL"]) as slow:
        stage.env["AWS_ENDPOINT_URL"] = slow
        with mock.patch.dict(os.environ, stage.env, clear=True):
            yield from _rows(stage, f"{DELAY * 1000:.0f} ms a call")
