"""A switch against the real Google provider, with a stand-in for BigQuery that adds a partition column."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.live.stage import Stage

pytestmark = pytest.mark.live
TABLE = "google_bigquery_table.events"
SOURCE = """\
provider "google" {
  project                   = "acme"
  big_query_custom_endpoint = "ENDPOINT"
}

resource "google_bigquery_table" "events" {
  dataset_id          = "logs"
  table_id            = "events"
  deletion_protection = false
  schema              = jsonencode([{ name = "id", type = "STRING" }])
}
"""


@pytest.fixture
def bigquery():
    table = {}

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            if body := self.rfile.read(int(self.headers.get("Content-Length", 0))):
                table.update(json.loads(body), type="TABLE")
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(table).encode())

        do_GET = do_POST = do_PUT = answer

        def log_message(self, *_):
            return None

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/bigquery/v2/", table
        server.shutdown()


def test_a_switch_is_verified_and_ends_the_change(bigquery):
    endpoint, table = bigquery
    with Stage({"main.tf": SOURCE.replace("ENDPOINT", endpoint)}) as stage:
        table["schema"]["fields"].append({"name": "day", "type": "DATE"})
        (row,) = json.loads(stage.tfsift("check", "--format", "json", ok=(2,)))["changes"]
        assert (row["path"], row["verdict"]) == ("schema", "unsure")

        said = stage.run("sh", "-c", f"tfsift patch --switch {TABLE} --verify --write 2>&1")
        assert "Patch verified." in said
        assert stage.changes() == {TABLE: ["ignore_auto_generated_schema"]}
        stage.apply()
        assert stage.changes() == {}
        assert [field["name"] for field in table["schema"]["fields"]] == ["id", "day"]
        assert stage.unformatted() == set()
