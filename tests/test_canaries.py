"""Made-up secrets, planted in every place and encoding, reach no output and no stored file."""

import base64
import gzip
import json
import subprocess
from urllib.parse import quote

import pytest

from tests.app.driving import app_for, driven, using
from tests.app.fake_terraform import FakeTerraform
from tests.builders import foreign_tag, plan, project, resource, write_files
from tests.classify.test_secrets import run
from tests.leaks import HEAD, TAIL, leaks, stored
from tfsift.session import REMEDIES

TAG = 'tags["Backup"]'
FLAGS = [remedy.flag for remedy in REMEDIES.values() if remedy.flag and len(remedy.operands) == 2]
FORMATS = ("text", "json", "markdown")


def canary(name):
    return f"{HEAD}{name}{TAIL}"


def _base64(data):
    return base64.b64encode(data).decode()


# Each is secret for one reason, and is copied to where nothing marks it.
REASONS = ("variable", "default", "mask", "output", "state", "provider", "schema", "name", "connection")
KEY = canary("variable")
COPIES = {
    "plain": lambda secret: secret,
    "prose": lambda secret: f"{'word ' * 9}{secret} and more",
    "script": lambda secret: f"#!/bin/sh\njoin {secret}\n",
    "document": lambda secret: json.dumps({"a": json.dumps({"b": secret})}),
    "escaped": lambda secret: quote(f"to /{secret}").replace("q", "%71"),
    "basic": lambda secret: _base64(f"deploy:{secret}".encode()),
    "embedded": lambda secret: f"echo {_base64(f'join  {secret}'.encode())} | sh",
    "packed": lambda secret: _base64(gzip.compress(f"join {secret}".encode(), mtime=0)),
    "hex": lambda secret: secret.encode().hex(),
    "nested": lambda secret: [{"a": secret}],
    "keyed": lambda secret: {secret: "a"},
}
# Nothing but its place tells these.
PLACES = {
    "ado": "Server=db;User Id=app;Password=§;Encrypt=true",
    "storage": "AccountName=st;AccountKey=§",
    "jdbc": "jdbc:postgresql://db/app?user=app&password=§",
    "url": "postgres://app:§@db/app",
    "settings": '{"db": {"password": "§"}}',
    "containers": '[{"environment": [{"name": "DB_PASSWORD", "value": "§"}]}]',
    "values": "db:\n  password: §\n",
    "startup": "#!/bin/sh\nexport API_TOKEN=§\n",
    "admin_password": "§",
}


def planted(number):
    """Nine numbers give every reason under every encoding."""
    copies = {
        name: copy(canary(REASONS[(number + at) % len(REASONS)])) for at, (name, copy) in enumerate(COPIES.items())
    }
    places = {name: text.replace("§", canary(f"{name}{number}")) for name, text in PLACES.items()}
    return (
        copies | places | {"encoded": _base64(f"password: {canary(f'b{number}')}\n".encode()), "size": f"m{number}.big"}
    )


def planted_plan():
    kept = {"address": "example_key.old", "values": {"a": canary("state")}, "sensitive_values": {"a": True}}
    outputs = {
        "marked": {"actions": ["create"], "after": canary("output"), "after_sensitive": True},
        "added": {"actions": ["create"], "after": planted(8)},
        "changed": {"actions": ["update"], "before": planted(0), "after": planted(1)},
        "removed": {"actions": ["delete"], "before": planted(2)},
        "api_token": {"actions": ["create"], "after": canary("namedoutput")},
    }
    variables = {"join": {"sensitive": True}, "other": {"sensitive": True, "default": canary("default")}}
    provider = {"name": "aws", "expressions": {"secret_key": {"constant_value": canary("provider")}}}
    return plan(
        resource("example_key.marked", {"a": canary("mask")}, sensitive={"a": True}),
        resource("aws_ssm_parameter.quiet", {"value": canary("schema")}),
        resource("example_key.quiet", {"password": canary("name"), "a": f"Uid=a;Pwd={canary('connection')};"}),
        resource("example_thing.created", None, planted(0)),
        resource("example_thing.destroyed", planted(1), None),
        resource("example_thing.updated", planted(2), planted(3), state=planted(4)),
        resource("example_thing.replaced", planted(4), planted(5), replace=[["plain"]]),
        resource("example_thing.unplanned", planted(6), state=planted(7)),
        resource("example_thing.vanished", None, planted(7), state=planted(8)),
        foreign_tag("aws_vpc.main"),
        foreign_tag("aws_vpc.short"),
        foreign_tag(f'aws_vpc.each["{KEY}"]'),
        foreign_tag("aws_vpc.keyed", f"by/{KEY}"),
        output_changes=outputs,
        variables={"join": {"value": KEY}},
        prior_state={"values": {"root_module": {"resources": [kept]}}},
        configuration={"root_module": {"variables": variables}, "provider_config": {"aws": provider}},
    )


def planted_source():
    def block(name, number):
        lines = "".join(f"  {key} = {json.dumps(value)}\n" for key, value in planted(number).items())
        return f'resource "example_thing" "{name}" {{\n{lines}}}\n'

    blocks = map(block, ("created", "updated", "replaced", "unplanned", "vanished"), (0, 3, 5, 6, 7))
    return f"""{"".join(blocks)}
resource "aws_vpc" "main" {{
  # {canary("mask")}
  url = "postgres://app:{canary("source")}@db"
}}
resource "aws_vpc" "short" {{ a = {{ b = sensitive("{canary("literal")}"), c = "{KEY}" }} }}
resource "aws_vpc" "each" {{
  for_each = toset(["{KEY}"])
}}
resource "aws_vpc" "keyed" {{
}}
resource "aws_ssm_parameter" "quiet" {{}}
resource "example_key" "marked" {{}}
resource "example_key" "quiet" {{}}
"""


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """The project and its plan. Whatever a test does, it leaves no secret on the disk."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    made, plan_file = project(tmp_path, planted_plan(), planted_source())
    git = ["git", "-C", made.root, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subject = f"Use {KEY} and postgres://app:{canary('commit')}@db"
    for words in (
        ["init", "-q"],
        ["commit", "-qm", "Start", "--allow-empty"],
        ["add", "."],
        ["commit", "-qm", subject],
    ):
        subprocess.run([*git, *words], check=True)
    yield made, plan_file
    for folder in (made.root / ".tfsift", tmp_path / "cache"):
        assert not folder.exists() or not leaks(stored(folder))


def test_the_search_finds_each_planted_secret():
    assert all(leaks(json.dumps(value)) for name, value in planted(0).items() if name != "size")


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("base", [False, True])
def test_reports(opened, tmp_path, format, base):
    (tmp_path / "base.json").write_text(json.dumps(plan(resource("example_thing.updated", planted(2), planted(8)))))
    more = ["--base", tmp_path / "base.json"] if base else []
    report = run("check", opened[1], "-C", opened[0].root, "--format", format, *more)
    assert "example_thing.destroyed" in report
    assert format != "text" or all(f"m{number}.big" in report for number in range(4))
    assert not leaks(report)


def test_patches_and_their_messages(opened):
    place = (opened[1], "-C", opened[0].root)
    shown = [
        run("patch", *place, "--ignore-here", "aws_vpc.main", TAG, "--reason", f"For {KEY}"),
        run("patch", *place, "--suggested"),
        run("patch", *place, "--ignore-globally", "aws_vpc.main", TAG),
        run("patch", *place, "--ignore-here", "aws_vpc.short", TAG),
        run("patch", *place, "--ignore-here", "aws_vpc.keyed", f'tags["by/{KEY}"]'),
        *(run("patch", *place, flag, "example_thing.updated", path) for flag in FLAGS for path in ("plain", "ado")),
        *(run("audit", *place, "--format", format) for format in ("text", "json")),
    ]
    assert "ignore_changes" in shown[0]
    assert not leaks("".join(shown))


def test_a_write_and_its_undo(opened):
    root = opened[0].root
    marks = [word for name in ("main", "short") for word in ("--ignore-here", f"aws_vpc.{name}", TAG)]
    assert not leaks(run("patch", opened[1], "-C", root, *marks, "--write"))
    assert (root / "main.tf").read_text().count(TAG) == 2
    assert not leaks(stored(root / ".tfsift"))
    assert not leaks(run("undo", "-C", root))
    assert (root / "main.tf").read_text() == planted_source()


def test_errors_of_the_command(opened, tmp_path):
    root, text = opened[0].root, opened[1].read_text()
    (tmp_path / "cut.json").write_text(text[: text.index(KEY) + 12])
    shown = [
        run("patch", opened[1], "-C", root, "--ignore-here", "aws_vpc.each", "tag"),
        run("patch", opened[1], "-C", root, "--ignore-here", 'aws_vpc.each["Zq"]', TAG),
        run("patch", opened[1], "-C", root, "--ignore-here", "aws_vpc.keyed", 'tags["by/Zq"]'),
        run("check", tmp_path / "cut.json", "-C", root),
    ]
    (root / "main.tf").write_text(planted_source().replace(f'"{KEY}"', f'"{KEY}'))
    shown.append(run("check", opened[1], "-C", root))
    assert all("tfsift: " in message for message in shown[:4])
    assert not leaks("".join(shown))


def test_errors_of_the_binary(opened, tmp_path, monkeypatch):
    terraform = FakeTerraform(tmp_path, planted_plan())
    monkeypatch.setenv("TF_VAR_db_password", canary("environment"))
    unmarked = f"postgres://app:{canary('error')}@db, {_base64(('a:' + canary('environment')).encode())}"
    place = ("-C", opened[0].root, "--binary", terraform.path)
    terraform.fails(f"Cannot reach {unmarked} with {canary('flag')}")
    shown = [run("check", *place, "--", f"-var=token={canary('flag')}")]
    terraform.fails(f"Cannot reach {unmarked} with {KEY}")
    shown.append(run("patch", opened[1], *place, "--ignore-here", "aws_vpc.main", TAG, "--verify"))
    assert all("Cannot reach" in message for message in shown)
    assert not leaks("".join(shown))


def test_a_failed_plan_that_echoes_its_variables(opened, tmp_path, monkeypatch):
    names = ("automatic", "named", "json", "flag", "environment", "default")
    declared = "".join(
        f'variable "{name}" {{\n  sensitive = true\n  default = "{canary("default")}"\n}}\n' for name in names
    )
    files = {
        "variables.tf": declared,
        "terraform.tfvars": f'automatic = {{ a = ["{canary("automatic")}"] }}\nregion = "eu-west-1"\n',
        "prod.tfvars": f'named = <<-EOT\n  {canary("named")}\nEOT\ndb = {{ password = "{canary("member")}" }}\n',
        "a.auto.tfvars.json": json.dumps({"json": canary("json")}),
        "broken.auto.tfvars": "a = {",
    }
    write_files(opened[0].root, files)
    monkeypatch.setenv("TF_VAR_environment", canary("environment"))
    monkeypatch.setenv("PWD", "/srv/infra")
    terraform = FakeTerraform(tmp_path, plan())
    terraform.fails(f"Refused in eu-west-1 from /srv/infra: {' '.join(map(canary, (*names, 'member')))}")
    options = ("-var", f"flag={canary('flag')}", "-var-file=prod.tfvars")
    message = run("check", "-C", opened[0].root, "--binary", terraform.path, "--", *options)
    assert "Refused in eu-west-1 from /srv/infra" in message
    assert not leaks(message)


@driven
async def test_the_screen_and_the_saved_marks(opened):
    seen = []
    async with using(app_for(*opened), size=(150, 120)) as user:
        await user.press("+")
        while len(seen) < 3 or seen[-1] != seen[-3]:
            await user.press("j")
            seen.append(user.screen)
        for name in ("aws_vpc.each", "aws_vpc.short", "aws_vpc.keyed"):
            await user.find(name)
            for key in ("i", "y", "escape"):
                await user.press(key)
                seen += [user.screen, user.app.clipboard]
        await user.press("p")
        seen.append(user.screen)
    assert "ignore_changes" in seen[-1]
    assert all(f"m{number}.big" in "".join(seen) for number in (0, 1, 2, 3))
    assert not leaks("".join(seen))
