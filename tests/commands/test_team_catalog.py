"""What a team adds to the catalog in `.tfsift.toml`."""

import json
import tomllib
from importlib.resources import files

import jsonschema
import pytest

from tests.builders import foreign_tag, here, patched, plan, project, resource, review, split, write_files
from tests.evidence.repositories import Repository
from tfsift import Project
from tfsift.configuration.settings import Settings, read_settings
from tfsift.errors import RefusedError, TfsiftError
from tfsift.review.gate import Gate
from tfsift.session import Session
from tfsift.workspace.base_settings import settings_at
from tfsift.workspace.reach.finding import roots_left_out_since

OWNER = '[[owner]]\nname = "the scanner"\nkeys = ["acme:*"]\nexclusive = true\n'
SCALER = """[[controller]]
types = ["acme_pool"]
paths = ["size"]
owner = "the queue scaler"
sign = [{ when = { name = ["web"] }, most = "max_size" }]
"""
RECIPE = """[[recipe]]
id = "acme-peers"
types = ["acme_pool"]
path = "peers"
shape = "members"
parent = "ignore"
child = "acme_pool_peer"
arguments = { pool = "{parent}.name", peer = "{value}" }
import_id = "{parent.name}/{value}"
"""
SOURCE = 'resource "acme_pool" "web" {\n  name  = "web"\n  size  = 2\n  peers = ["a"]\n}\nresource "aws_vpc" "a" {\n}\n'
SOURCE += 'resource "acme_pool" "db" {\n}\n'


def pool(name="web", **live):
    own = {"id": name, "name": name, "size": 2, "max_size": 9, "peers": ["a"], "zone": "eu", "admins": "ann"}
    return resource(f"acme_pool.{name}", own | live, own, state=own)


def absorbed(key="acme:scanned"):
    """A foreign tag with no drift on record."""
    return foreign_tag("aws_vpc.a", key) | {"drift": None}


def reviewed(tmp_path, settings, *resources):
    return review(tmp_path, plan(*resources), {"main.tf": SOURCE, ".tfsift.toml": settings})


def only_row(tmp_path, settings, changed):
    [row] = reviewed(tmp_path, settings, changed).changes
    return row


def test_an_owner_is_a_witness(tmp_path):
    assert only_row(tmp_path, "", absorbed()).verdict == "unsure"
    row = only_row(tmp_path, OWNER, absorbed())
    assert (row.verdict, "The scanner" in row.why) == ("noise", True)


@pytest.mark.parametrize(
    ("changed", "verdict"), [(pool(size=7), "noise"), (pool(size=12), "unsure"), (pool("db", size=7), "unsure")]
)
def test_a_controller_holds_where_its_sign_does(tmp_path, changed, verdict):
    assert only_row(tmp_path, SCALER, changed).verdict == verdict


def test_a_controller_stands_beside_a_built_in_one(tmp_path):
    def node_pool(name, is_scaled):
        own = {"name": name, "node_count": 2, "min_count": 1, "max_count": 9, "auto_scaling_enabled": is_scaled}
        return resource(f"azurerm_kubernetes_cluster_node_pool.{name}", own | {"node_count": 5}, own, state=own)

    settings = SCALER.replace("acme_pool", "azurerm_*").replace('["size"]', '["node_count"]')
    source = 'resource "azurerm_kubernetes_cluster_node_pool" "web" {\n  node_count = 2\n}\n'
    document = plan(node_pool("web", False), node_pool("db", True))
    found = review(tmp_path, document, {"main.tf": source, ".tfsift.toml": settings})
    assert [(row.verdict, "queue scaler" in row.why) for row in found.changes] == [("noise", True), ("noise", False)]
    assert "Managed by the queue scaler." in patched(found, here(found.changes[0].address, "node_count"))["main.tf"]


def test_a_guard_keeps_drift_from_being_noise(tmp_path):
    guard = '[[guard]]\narea = "access"\npaths = ["tags"]\nkeys = ["acme:*"]\n'
    row = only_row(tmp_path, OWNER + guard, foreign_tag("aws_vpc.a", "acme:tier"))
    assert (row.verdict, row.guard) == ("unsure", "access")


def test_a_spelling_and_a_known_issue(tmp_path):
    assert only_row(tmp_path, "", pool(zone="EU")).verdict == "unsure"
    assert (
        only_row(tmp_path, '[[spelling]]\nkinds = ["caseless"]\npaths = ["zone"]\n', pool(zone="EU")).verdict == "noise"
    )
    issue = '[[known_issue]]\nid = "z"\npaths = ["zone"]\nsummary = "It fails over."\nadvice = "Wait."\n'
    row = only_row(tmp_path, issue, pool(zone="us"))
    assert (row.cause, row.advice) == ("known-issue", "Wait.")


@pytest.mark.parametrize(
    "entry",
    [
        SCALER.replace('["size"]', '["admins"]').replace(', most = "max_size"', ""),
        '[[spelling]]\nkinds = ["caseless"]\n',
        '[[guard]]\narea = "audit"\n',
        '[[known_issue]]\nid = "z"\nsummary = "Fine."\nadvice = "Ignore it."\n',
    ],
)
def test_no_entry_lifts_a_built_in_guard(tmp_path, entry):
    row = only_row(tmp_path, entry, pool(admins="ANN"))
    assert (row.verdict, row.cause, row.guard) == ("unsure", "guarded-drift", "access")


def test_an_owner_does_not_lift_the_guard_of_a_secret(tmp_path):
    row = only_row(tmp_path, OWNER + '[[guard]]\narea = "audit"\n', foreign_tag("aws_vpc.a", "acme:password"))
    assert (row.verdict, row.guard) == ("unsure", "secret")


def test_a_recipe_splits_a_provider_that_tfsift_does_not_know(tmp_path):
    changed = patched(reviewed(tmp_path, RECIPE, pool(peers=["a", "b"])), split("acme_pool.web", "peers"))
    assert 'resource "acme_pool_peer" "web_a" {\n  pool = acme_pool.web.name\n  peer = "a"\n}' in changed["main.tf"]
    assert 'id = "web/a"' in changed["imports.tf"]


def test_a_root_takes_the_entries_above_it(tmp_path):
    opened, plan_file = project(tmp_path, plan(absorbed()), {"prod/main.tf": SOURCE, ".tfsift.toml": OWNER})
    assert [row.verdict for row in Project(opened.root / "prod").review(plan_file).changes] == ["noise"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OWNER + SCALER.replace("when =", "wehn ="), ":9: `wehn` is not a setting.\nDid you mean `when`?"),
        (OWNER.replace('["acme:*"]', '"acme:*"'), ":3: `keys` takes a list here"),
        (SCALER + 'needs = { when = { kind = "web" } }\n', "`when` takes true or false, or a list here"),
        (OWNER.replace("acme:*", "*"), ":3: `keys` must name some keys and not all"),
        (SCALER.replace('paths = ["size"]\n', "") + SCALER, ":1: a controller needs `paths`"),
        (SCALER.replace('"size"', '"spec[0].size"'), ":3: `paths` takes no index"),
        ('[[guard]]\narea = "acess"\n', ":2: `area` cannot be `acess`.\nDid you mean `access`?"),
        ('[[spelling]]\nkinds = ["caseles"]\n', "Did you mean `caseless`?"),
        ('[[known_issue]]\nid = "a"\nsummary = "b"\nadvice = "c"\nwhen = "always"\n', ":5: with `when`"),
        (
            '[[known_issue]]\nid = "a"\nsummary = "b"\nadvice = "c"\nconfig_matches = "("\n',
            ":5: `config_matches` is not",
        ),
        (RECIPE.replace("/{value}", "/{peer}"), ":9: `import_id` has {peer}, but an entry has only value"),
        (RECIPE.replace(', peer = "{value}"', ""), "the child gets nothing of the entry"),
    ],
)
def test_a_mistake_has_its_line(text, message):
    with pytest.raises(TfsiftError) as raised:
        read_settings(text.encode())
    assert message in str(raised.value)


def test_the_schema_takes_the_built_in_entries_and_no_typo(tfsift):
    schema = json.loads(tfsift("schema").out)
    validator = jsonschema.Draft202012Validator(schema)
    validator.check_schema(schema)
    for folder in ("data", "recipes"):
        for file in (files("tfsift.providers") / folder).iterdir():
            tables = tomllib.loads(file.read_text())
            validator.validate({name: tables[name] for name in tables.keys() & schema["properties"].keys()})
    assert not validator.is_valid(tomllib.loads(OWNER.replace("keys", "key")))
    assert "No person can write" in schema["$defs"]["Owner"]["properties"]["exclusive"]["description"]


# With a base

ACCEPT = '[[accept]]\naddress = "acme_pool.*"\npath = "size"\ncause = "drift"\nreason = "Fine."\n'
GUARD = '[[guard]]\narea = "access"\npaths = ["size"]\n'


@pytest.mark.parametrize(
    ("before", "now", "changed", "danger"),
    [
        ("", OWNER, absorbed(), 'adds the owner "the scanner"'),
        ("", SCALER, pool(size=7), 'adds the controller "the queue scaler"'),
        ("", ACCEPT, pool(size=7), "adds an accept"),
        (SCALER + GUARD, SCALER, pool(size=7), "takes a guard out of"),
        (SCALER, SCALER + OWNER, pool(size=7), None),
        ("", OWNER, foreign_tag("aws_vpc.a", "acme:seen"), None),
    ],
)
def test_an_entry_of_the_branch_that_lets_a_row_pass_is_a_danger(tfsift, tmp_path, before, now, changed, danger):
    opened, plan_file = project(tmp_path, plan(changed), {"main.tf": SOURCE, ".tfsift.toml": now})
    write_files(tmp_path / "base", {"main.tf": SOURCE, ".tfsift.toml": before, "plan.json": plan_file.read_text()})
    session = Session(opened, plan_file, tmp_path / "base")
    compared = opened.compare(opened.review(plan_file), tmp_path / "base")
    assert [danger in found.text for found in compared.dangers(compared.changes[0])] == ([True] if danger else [])

    overview = session.overview(session.read())
    assert Gate(("danger",)).decide(overview.roots).passed == (danger is None)
    assert (overview.groups[0].section.name == "BRANCH") == (danger is not None)


def test_a_base_with_no_source_says_what_it_cannot_tell(tfsift, tmp_path):
    opened, plan_file = project(tmp_path, plan(absorbed()), {"main.tf": SOURCE, ".tfsift.toml": OWNER})
    assert (
        "cannot tell whether this branch edits"
        in tfsift("check", plan_file, "-C", opened.root, "--base", plan_file).out
    )


BACKEND = 'terraform {\n  backend "local" {}\n}\n'


@pytest.mark.parametrize(
    ("before", "now", "dropped"),
    [
        ("", 'exclude = ["prod"]\n', ("prod",)),
        ("", 'discover = false\n[[root]]\npath = "dev"\n', ("prod",)),
        ('[[root]]\npath = "dev"\n[[root]]\npath = "dev"\nworkspace = "qa"\n', '[[root]]\npath = "dev"\n', ("dev@qa",)),
        ('exclude = ["prod"]\n', 'exclude = ["prod", "docs"]\n', ()),
        ('[[root]]\npath = "gone"\n', '[[root]]\npath = "dev"\nname = "d"\n', ()),
    ],
)
def test_the_roots_that_a_branch_leaves_out(tmp_path, before, now, dropped):
    repository = Repository(tmp_path, {"dev/main.tf": BACKEND, "prod/main.tf": BACKEND, ".tfsift.toml": before})
    repository.write({".tfsift.toml": now})
    source = Project(repository.folder / "dev").configuration()
    own, top = settings_at(repository.folder, repository.commits[0], source)
    assert own == Settings()
    assert roots_left_out_since(repository.folder, top, read_settings(now.encode())) == dropped


def test_an_excluded_root_is_shown_and_fails_the_check(tmp_path):

    opened, plan_file = project(
        tmp_path, plan(), {"main.tf": BACKEND, "prod/main.tf": BACKEND, ".tfsift.toml": 'exclude = ["prod"]\n'}
    )
    write_files(tmp_path / "base", {"main.tf": BACKEND, "plan.json": plan_file.read_text()})
    session = Session(opened, plan_file, tmp_path / "base")
    overview = session.overview(session.read())
    assert overview.dropped_roots == ["This branch's .tfsift.toml leaves the root prod out of the review."]
    assert "excludes prod" in str(Gate(("danger",)).decide(overview.roots))


# Recording


def session_of(tmp_path, *resources):
    opened, plan_file = project(tmp_path, plan(*resources), SOURCE)
    session = Session(opened, plan_file)
    session.take(session.read())
    return session, opened.root / ".tfsift.toml"


def test_recording_a_controller_covers_that_object_alone_and_can_be_undone(tmp_path):
    session, file = session_of(tmp_path, pool(size=7), pool("db", size=7))
    session.attribute(session.current.reviews.changes[:1], 'the "queue" scaler')
    assert [row.verdict for row in session.current.reviews.changes] == ["noise", "unsure"]
    assert read_settings(file.read_bytes()).controller[0].owner == 'the "queue" scaler'
    session.undo_write()
    assert (file.exists(), session.current.reviews.changes[0].verdict) == (False, "unsure")


@pytest.mark.parametrize(
    ("keys", "patterns"), [(["acme:a", "acme:b"], ("acme:*",)), (["acme:a"], ("acme:a",)), (["a*", "b"], ("a[*]", "b"))]
)
def test_recording_an_owner(tmp_path, keys, patterns):
    session, file = session_of(tmp_path, *(foreign_tag(f"aws_vpc.a[{index}]", key) for index, key in enumerate(keys)))
    session.attribute(session.current.reviews.changes, "the scanner")
    [owner] = read_settings(file.read_bytes()).owner
    assert (owner.keys, owner.exclusive) == (patterns, False)
    assert all("the scanner" in row.why for row in session.current.reviews.changes)


def test_nothing_is_recorded_for_a_guarded_value(tmp_path):
    session, _ = session_of(tmp_path, pool(admins="eve"))
    with pytest.raises(RefusedError, match="who has access"):
        session.attribution(session.current.reviews.changes)
