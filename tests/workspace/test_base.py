"""Which rows a branch introduces, given a plan of its base."""

import json
import subprocess
from unittest import mock

import pytest

from tests.builders import foreign_tag, here, plan, project, resource, write_files
from tfsift import Project, TfsiftError
from tfsift.workspace.checkout import check_out, merge_base
from tfsift.workspace.copied_tree import CopiedTree
from tfsift.workspace.copied_variables import CopiedVariables

SOURCE = 'resource "aws_vpc" "a" {}\nresource "aws_vpc" "b" {}\n'
IDLE = resource("aws_vpc.a", {"id": "aws_vpc.a", "tags": {}, "tags_all": {}})
NOISE = foreign_tag("aws_vpc.a")


def edit(to, address="aws_vpc.b", **more):
    return resource(address, {"cidr_block": "1"}, {"cidr_block": to}, **more)


def compared(tmp_path, base, branch, source=SOURCE, **more):
    opened, plan_file = project(tmp_path, plan(*branch), source)
    (tmp_path / "base.json").write_text(json.dumps(plan(*base, **more)))
    return opened.compare(opened.review(plan_file), tmp_path / "base.json")


@pytest.mark.parametrize(
    ("base", "since"),
    [
        (edit("2"), "standing"),
        (edit("3"), "introduced"),
        (edit("1"), "introduced"),
        (edit("2", replace=[["cidr_block"]]), "introduced"),
    ],
)
def test_a_row_is_standing_only_if_the_base_plans_the_same(tmp_path, base, since):
    (row,) = compared(tmp_path, [base], [edit("2")]).changes
    assert (row.since_base, "not from this branch" in row.why) == (since, since == "standing")


def test_an_object_is_followed_through_a_move(tmp_path):
    review = compared(tmp_path, [edit("2", "aws_vpc.old")], [edit("2", previous_address="aws_vpc.old")])
    assert {row.action: row.since_base for row in review.changes} == {"move": "introduced", "update": "standing"}
    assert review.ended == ()


@pytest.mark.parametrize(("argument", "since"), [("", "standing"), ("cidr_block = aws_vpc.a.cidr_block", "introduced")])
def test_an_unknown_value_needs_known_inputs_unless_the_provider_computes_it(tmp_path, argument, since):
    new = resource("aws_vpc.b", None, {"name": "b"}, unknown={"id": True, "cidr_block": True})
    expressions = {"cidr_block": {"references": ["aws_vpc.a"]}} if argument else {}
    configuration = {"root_module": {"resources": [{"address": "aws_vpc.b", "expressions": expressions}]}}
    source = f'resource "aws_vpc" "a" {{}}\nresource "aws_vpc" "b" {{\n  {argument}\n}}\n'
    assert compared(tmp_path, [new], [new], source, configuration=configuration).changes[0].since_base == since


@pytest.mark.parametrize(
    ("base", "expected"),
    [
        (NOISE, ("standing", "noise")),
        (resource("aws_vpc.a", NOISE["change"]["before"]), ("introduced", "real")),  # the branch drops an ignore
        (IDLE, ("introduced", "unsure")),  # the base was planned before the tag came
    ],
)
def test_noise_that_the_base_lacks_is_no_noise(tmp_path, base, expected):
    review = compared(tmp_path, [base], [NOISE])
    assert (review.changes[0].since_base, review.changes[0].verdict) == expected
    assert bool(review.suggestions()) == (expected[1] == "noise")


def test_the_rows_that_a_branch_ends_are_listed_and_survive_a_reload(tmp_path):
    opened, plan_file = project(tmp_path, plan(IDLE, edit("2")), SOURCE)
    (tmp_path / "base.json").write_text(json.dumps(plan(NOISE, edit("2"))))
    plain = opened.review(plan_file)
    review = opened.reload(opened.compare(plain, str(tmp_path / "base.json")))
    assert (review.base, [row.key for row in review.ended]) == ("base.json", [("aws_vpc.a", 'tags["Backup"]')])
    assert (review.changes[0].since_base, plain.changes[0].since_base) == ("standing", None)


@pytest.mark.parametrize(
    ("base", "more", "said"),
    [
        (edit("2"), {"errored": True}, "failed"),
        (edit("2"), {"complete": False}, "left resources out"),
        (edit("2", "aws_vpc.other"), {}, "another state"),
    ],
)
def test_a_plan_that_cannot_be_the_base_is_refused(tmp_path, base, more, said):
    with pytest.raises(TfsiftError, match=said):
        compared(tmp_path, [base], [edit("2")], **more)


@pytest.mark.parametrize(("command", "since"), [("echo", "standing"), ("rm", "introduced")])
def test_a_new_object_is_standing_only_with_the_same_provisioners(tmp_path, command, since):
    source = 'resource "aws_vpc" "b" {\n  provisioner "local-exec" {\n    command = local.run\n  }\n}\n'
    source += 'locals {\n  run = "%s"\n}\n'
    document = plan(resource("aws_vpc.b", None, {"name": "b"}))
    opened, plan_file = project(tmp_path, document, source % command)
    write_files(tmp_path / "base", {"main.tf": source % "echo", "plan.json": json.dumps(document)})
    assert opened.compare(opened.review(plan_file), tmp_path / "base").changes[0].since_base == since


def test_a_variable_file_that_the_branch_empties_is_not_left_out_in_silence(tmp_path):
    source = SOURCE + 'variable "size" {\n  default = 1\n}\n'
    opened, plan_file = project(tmp_path, plan(IDLE, variables={"size": {"value": 1}}), source)
    write_files(opened.root, {"big.tfvars": ""})
    context, file = opened.review(plan_file).context, opened.root / "big.tfvars"
    files = mock.Mock(wraps=context.configuration.files)
    files.read = lambda path: b"size = 9\n" if path == file else context.configuration.files.read(path)
    variables = CopiedVariables(context.plan, context.configuration, context.configuration.over(files), [file], {})
    with pytest.raises(TfsiftError, match="set size"):
        variables.choose([], are_all_options=False)


def test_a_compared_review_makes_its_offers_of_its_own_rows(tmp_path):
    opened, plan_file = project(tmp_path, plan(NOISE), SOURCE)
    plain, mark = opened.review(plan_file), here("aws_vpc.a", 'tags["Backup"]')
    suggested, _ = plain.suggestions(), plain.offer(mark)
    review = opened.compare(plain, plan_file)
    assert (review.suggestions(), review.offer(mark).silences) == (suggested, review.changes)


def git(folder, *words):
    who = ("-c", "user.name=a", "-c", "user.email=a@example.com")
    subprocess.run(["git", *who, *words], cwd=folder, check=True, capture_output=True)


def commit(folder, files):
    write_files(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "edit")


def test_the_copy_becomes_the_merge_base_and_the_repository_is_only_read(tmp_path):
    root = tmp_path / "repo"
    root.mkdir()
    git(root, "init", "-b", "main")
    commit(root, {"main.tf": "# base\n", "gone/a.txt": "a", ".gitignore": "local.tfvars\n"})
    git(root, "branch", "work")
    commit(root, {"main.tf": "# later on main\n"})
    git(root, "switch", "work")
    git(root, "rm", "-r", "gone")
    commit(root, {"added.tf": ""})
    write_files(root, {"main.tf": "# not committed\n", "untracked.tf": "", "local.tfvars": "kept"})
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}

    tree = CopiedTree(tmp_path / "scratch/files/tree")
    tree.copy(Project(root).configuration())
    check_out(root, merge_base(root, Project(root).default_branch()), tree)
    copy = {str(path.relative_to(tree.of(root))): path.read_text() for path in tree.top.rglob("*") if path.is_file()}
    assert copy == {"main.tf": "# base\n", "gone/a.txt": "a", ".gitignore": "local.tfvars\n", "local.tfvars": "kept"}
    assert {path: path.read_bytes() for path in root.rglob("*") if path.is_file()} == before

    with pytest.raises(TfsiftError, match="neither a git revision nor a file"):
        merge_base(root, "--all")
    git(tmp_path, "clone", "--depth=1", f"file://{root}", "shallow")
    with pytest.raises(TfsiftError, match="shallow clone"):
        merge_base(tmp_path / "shallow", "main")


@pytest.mark.parametrize(("branch", "since"), [("a", "standing"), ("b", "introduced")])
def test_an_edit_of_the_branch_that_a_new_value_may_take(tmp_path, branch, since):
    def source(word):
        chosen = f'acme_key.k.id == "k1" ? "old" : "{word}"'
        return f'resource "acme_key" "k" {{}}\nresource "acme_host" "h" {{\n  boot = {chosen}\n}}\n'

    key = resource("acme_key.k", {"id": "k1"}, {}, unknown={"id": True}, actions=["delete", "create"])
    document = plan(key, resource("acme_host.h", {"boot": "old"}, {}, unknown={"boot": True}))
    write_files(tmp_path / "base", {"main.tf": source("a"), "plan.json": json.dumps(document)})
    opened, plan_file = project(tmp_path, document, source(branch))
    assert opened.compare(opened.review(plan_file), tmp_path / "base").changes[-1].since_base == since


def test_a_secret_that_only_the_base_has_is_masked(tmp_path):
    secret = "plum-orchard-ladder"
    old = resource("aws_vpc.a", {"motto": "x"}, {"motto": secret}, sensitive={"motto": True})
    assert secret not in compared(tmp_path, [old, edit("2")], [IDLE, edit("2")]).scrub(f"It was {secret}.")


@pytest.mark.parametrize(("provider", "verdict"), [("aws", "noise"), ("aws.other", "unsure")])
def test_a_key_that_came_after_the_base_stays_noise_if_its_provider_shows_it_elsewhere(tmp_path, provider, verdict):
    other = foreign_tag("aws_vpc.b")
    blocks = [{"address": "aws_vpc.a", "provider_config_key": provider}]
    blocks.append({"address": "aws_vpc.b", "provider_config_key": "aws"})
    review = compared(tmp_path, [IDLE, other], [NOISE, other], configuration={"root_module": {"resources": blocks}})
    assert [row.verdict for row in review.changes] == [verdict, "noise"]
