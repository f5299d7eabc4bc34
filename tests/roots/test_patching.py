import json
from dataclasses import replace

import pytest

from tests.builders import foreign_tag, here, plan, resource, write_files
from tests.remedies import test_keys
from tests.roots.repositories import MODULE, PROVIDER, VPC, calling, commit, repository, texts
from tfsift import RefusedError, Status
from tfsift.review.verification import compare
from tfsift.roots.proofs import merged_proof
from tfsift.session import RootSet, Session

A = "module.app.aws_vpc.a"
TAG = 'tags["Backup"]'
TAGGED, QUIET = plan(foreign_tag(A)), plan(resource(A, {"id": "a"}))
DRIFTED = plan(resource(A, {"size": 9}, {"size": 1}, state={"size": 1}))
EDITED = plan(resource(A, {"size": 1}, {"size": 2}))


def test_one_global_ignore_covers_every_root_and_one_undo_takes_it_back(tfsift, tmp_path):
    top, words = repository(tmp_path, {"a": TAGGED, "b": TAGGED, "c": QUIET})
    before = texts(top)
    said = tfsift("patch", *words, "--ignore-globally", f"envs/a:{A}", TAG, "--write").err
    assert f"also envs/b:{A} {TAG}" in said
    changed = {name for name, text in texts(top).items() if "Backup" in text}
    assert changed == {".tfsift.toml", "envs/a/main.tf", "envs/b/main.tf", "envs/c/main.tf"}
    assert tfsift("undo", "-C", top).status == 0
    assert texts(top) == before


def test_a_write_is_to_all_roots_or_none(tfsift, tmp_path):
    top, words = repository(tmp_path, {"a": TAGGED, "b": TAGGED})
    before = texts(top)
    (top / "envs/b/main.tf").chmod(0o444)
    assert "read-only" in tfsift("patch", *words, "--suggested", "--write").err
    assert texts(top) == before


def test_a_rule_at_the_top_holds_a_new_root_also_when_it_is_reviewed_alone(tfsift, tmp_path):
    rule = f"[[rule]]\nprovider = 'aws'\npath = '{TAG}'\n"
    top, words = repository(tmp_path, {"a": QUIET}, files={".tfsift.toml": rule})
    assert '+      "Backup",' in tfsift("patch", *words, "--suggested").out
    assert '"Backup",' in tfsift("patch", "-C", top / "envs/a", tmp_path / "plans/envs/a/plan.json", "--suggested").out


def test_an_ignore_in_a_shared_module_lists_and_fails_on_another_roots_edit(tmp_path):
    top, _ = repository(tmp_path, {"a": DRIFTED, "b": EDITED})
    session = Session(RootSet.find(top, plans=tmp_path / "plans"))
    session.take(session.read())
    session.propose([here(A, "size", root="envs/a")])
    patch, reviews = session.draft().patch, session.current.reviews.by_root
    [offer] = patch.offers
    assert [row.root for row in offer.silences] == ["envs/a", "envs/b"]
    assert offer.warnings == (f"envs/b: It hides 1 real change: {A} size.",)
    proofs = {name: compare(reviews[name].changes, [], part.offers) for name, part in patch.parts.items()}
    assert proofs["envs/a"].status is Status.VERIFIED
    proof = merged_proof(patch, proofs)
    assert (proof.status, [row.root for row in proof.lost]) == (Status.FAILED, ["envs/b"])


def test_what_would_hide_another_roots_edit_is_not_suggested(tfsift, tmp_path):
    address = "module.app.azurerm_route_table.a"
    edit = resource(address, {"tags": {"Backup": "no"}}, {"tags": {"Backup": "yes"}})
    module = 'resource "azurerm_route_table" "a" {\n  tags = var.tags\n}\n'
    noise = resource(address, {"tags": {"Backup": "yes"}}, {"tags": {}}, state={"tags": {}})
    _, words = repository(tmp_path, {"a": plan(noise), "b": plan()}, module)
    assert "ignore_changes" in tfsift("patch", *words, "--suggested").out
    _, words = repository(tmp_path, {"a": plan(noise), "b": plan(edit)}, module)
    assert tfsift("patch", *words, "--suggested")[:2] == (0, "")


def test_marks_from_two_roots_meet_in_one_block_under_other_call_names(tfsift, tmp_path):
    other = plan(foreign_tag("module.web.aws_vpc.a", "Owner"))
    top, words = repository(tmp_path, {"a": TAGGED, "b": other}, files={"envs/b/main.tf": calling(name="web")})
    marks = ["--ignore-here", f"envs/a:{A}", TAG, "--ignore-here", "envs/b:module.web.aws_vpc.a", 'tags["Owner"]']
    assert tfsift("patch", *words, *marks, "--write").status == 0
    assert [texts(top)[MODULE].count(word) for word in ("lifecycle", TAG, 'tags["Owner"]')] == [1, 1, 1]


def shifting(tmp_path, second):
    block = f"module.app.{test_keys.BLOCK}"
    module = 'variable "l" {}\n' + test_keys.source("var.l")
    plans = {"a": plan(*test_keys.shifted(block=block)), "b": second and plan(*test_keys.shifted(*second, block))}
    files = {"envs/a/main.tf": calling('  l = ["a", "c"]\n'), "envs/b/main.tf": calling('  l = ["x", "y"]\n')}
    return *repository(tmp_path, plans, module, files), ["--split", f"envs/a:{block}[1]", "name"]


def test_a_root_with_no_row_gets_moves_of_its_own(tfsift, tmp_path):
    top, words, mark = shifting(tmp_path, ("xy", "xy"))
    assert tfsift("patch", *words, *mark, "--write").status == 0
    written = texts(top)
    assert ['["c"]' in written["envs/a/moved.tf"], '["y"]' in written["envs/b/moved.tf"]] == [True, True]
    assert "for_each" in written[MODULE]


def test_a_setting_that_takes_its_neighbours_value_is_no_shift(tfsift, tmp_path):
    top, words, mark = shifting(tmp_path, None)
    block, edits = f"module.app.{test_keys.BLOCK}", [("t-x", 7, 14), ("t-y", 14, 30)]
    rows = (resource(f"{block}[{i}]", {"name": n, "k": a}, {"name": n, "k": b}) for i, (n, a, b) in enumerate(edits))
    write_files(tmp_path / "plans", {"envs/b/plan.json": json.dumps(plan(*rows))})
    assert tfsift("patch", *words, *mark, "--write").status == 0
    assert f'[1]\n  to   = {block}["y"]' in texts(top)["envs/b/moved.tf"]


def test_new_addresses_are_refused_while_a_root_that_needs_them_is_out_of_sight(tfsift, tmp_path):
    top, _, (_, address, path) = shifting(tmp_path, None)
    words = ["-C", top / "envs/a", "--all", "--plans", tmp_path / "plans/envs/a"]
    result = tfsift("patch", *words, "--split", address.removeprefix("envs/a:"), path)
    assert (result.status, result.out) == (1, "")
    assert "It also changes addresses in envs/b" in result.err


def group(port, *others):
    def values(*ports):
        rules = [{"protocol": "tcp", "from_port": p, "to_port": p, "cidr_blocks": ["10.0.0.0/8"]} for p in ports]
        return {"id": f"sg-{port}", "ingress": rules}

    return plan(resource("module.app.aws_security_group.g", values(port, *others), values(port), state=values(port)))


def test_a_split_imports_in_each_root_under_one_name(tfsift, tmp_path):
    rule = 'protocol = "tcp"\n    from_port = var.port\n    to_port = var.port\n    cidr_blocks = ["10.0.0.0/8"]'
    module = f'variable "port" {{}}\nresource "aws_security_group" "g" {{\n  ingress {{\n    {rule}\n  }}\n}}\n'
    files = {"envs/a/main.tf": calling("  port = 80\n"), "envs/b/main.tf": calling("  port = 81\n")}
    top, words = repository(tmp_path, {"a": group(80, 22), "b": group(81)}, module, files)
    result = tfsift("patch", *words, "--split", "envs/a:module.app.aws_security_group.g", "ingress", "--write")
    assert result.status == 0, result.err
    assert ["sg-80_" in texts(top)["envs/a/imports.tf"], "sg-81_" in texts(top)["envs/b/imports.tf"]] == [True, True]


def test_a_rename_in_a_shared_module_is_one_moved_block_that_each_root_expects(tmp_path):
    values = {"name": "audit", "retention_in_days": 7}
    old, new = (f"module.app.aws_cloudwatch_log_group.{name}" for name in ("old", "new"))
    gone = resource(old, values, None, action_reason="delete_because_no_resource_config")
    module = 'resource "aws_cloudwatch_log_group" "new" {\n  name = "audit"\n}\n'
    top, _ = repository(tmp_path, dict.fromkeys("ab", plan(gone, resource(new, None, values))), module)
    session = Session(RootSet.find(top, plans=tmp_path / "plans"))
    session.take(session.read())
    [mark] = session.certain("move")
    for some in ([mark], [mark, *session.current.reviews.by_root["envs/b"].certain("move")]):
        session.propose(some)
        patch = session.draft().patch
        assert [(file.name, file.new.count(b"moved {")) for file in patch.files] == [("modules/app/moved.tf", 1)]
        assert (new, "move") in patch.parts["envs/b"].offers[0].arrivals


def test_one_root_alone_names_the_others_that_an_edit_reaches(tfsift, tmp_path):
    top, _ = repository(tmp_path, {"a": DRIFTED, "b": None})
    words = ["-C", top / "envs/a", tmp_path / "plans/envs/a/plan.json"]
    assert "also reaches envs/b" in tfsift("patch", *words, "--ignore-here", A, "size").err


def test_an_acceptance_holds_for_one_root_of_a_folder(tmp_path):
    listed = "".join(f'[[root]]\npath = "app"\nworkspace = "{name}"\n' for name in "ab")
    write_files(tmp_path / "repo", {"app/main.tf": PROVIDER + VPC, ".tfsift.toml": listed})
    document = json.dumps(plan(foreign_tag("aws_vpc.a")))
    write_files(tmp_path / "plans", {"app@a/plan.json": document, "app@b/plan.json": document})
    session = Session(RootSet.find(tmp_path / "repo", plans=tmp_path / "plans"))
    session.take(session.read())
    session.mark(session.current.reviews.by_root["app@a"].choices("accept", session.current.reviews.changes[0]))
    session.write(session.draft())
    session.reload()
    assert [row.root for row in session.current.reviews.accepted] == ["app@a"]


def test_an_address_needs_its_root(tfsift, tmp_path):
    _, words = repository(tmp_path, {"a": TAGGED})
    assert "ROOT:ADDRESS, and the roots are envs/a" in tfsift("patch", *words, "--ignore-here", A, TAG).err


def test_audit_mends_a_shared_file_only_if_every_root_asks_for_it(tfsift, tmp_path):
    module = 'resource "aws_vpc" "a" {\n  lifecycle {\n    ignore_changes = [arn, cidr_block]\n  }\n}\n'
    top, words = repository(tmp_path, {"a": QUIET, "b": QUIET}, module)
    findings = json.loads(tfsift("audit", *words, "--format", "json").out)["findings"]
    assert [(one["root"], one["file"]) for one in findings if one["fixable"]] == [(f"envs/{n}", MODULE) for n in "ab"]
    alone = tfsift("audit", "-C", top / "envs/a", "--all", "--no-plan", "--format", "json")
    assert {one["fixable"] for one in json.loads(alone.out)["findings"]} == {False}
    tfsift("audit", *words, "--write")
    assert "[cidr_block]" in texts(top)[MODULE]


UNIT = 'include {\n  path = find_in_parent_folders("root.hcl")\n}\nterraform {\n  source = "../../modules/app"\n}\n'
GENERATE = f"""\
generate "provider" {{
  path      = "provider.tf"
  if_exists = "overwrite"
  contents  = <<EOF
{PROVIDER}EOF
}}
"""


def test_units_meet_in_the_block_that_generates_their_provider(tmp_path):
    files = {"root.hcl": GENERATE, MODULE: VPC, **{f"live/{name}/terragrunt.hcl": UNIT for name in "abc"}}
    keys = {"a": [foreign_tag("aws_vpc.a")], "b": [foreign_tag("aws_vpc.a", "Owner")], "c": []}
    write_files(tmp_path / "repo", files)
    write_files(tmp_path / "plans", {f"live/{name}/tfplan.json": json.dumps(plan(*keys[name])) for name in keys})
    session = Session(RootSet.find(tmp_path / "repo", plans=tmp_path / "plans"))
    session.take(session.read())
    session.propose([], suggested=True)
    patch = session.draft().patch
    assert [file.name for file in patch.files] == [".tfsift.toml", "root.hcl"]
    assert [patch.files[1].new.count(word) for word in (b"ignore_tags", b'"Backup"', b'"Owner"')] == [1, 1, 1]
    assert list(patch.parts) == ["live/a", "live/b", "live/c"]


def test_a_rename_stays_out_of_the_module_where_another_roots_pair_is_not_certain(tfsift, tmp_path):
    def renamed(old):
        gone = resource("module.app.aws_iam_user.a", {"name": old}, None)
        return plan(gone, resource("module.app.aws_iam_user.b", None, {"name": "ci"}))

    module = 'resource "aws_iam_user" "b" {\n  name = "ci"\n}\n'
    top, words = repository(tmp_path, {"a": renamed("ci"), "b": renamed("intern"), "c": renamed("ci")}, module)
    assert tfsift("patch", *words, "--moves", "--write").status == 0
    assert sorted(name for name in texts(top) if "moved" in name) == ["envs/a/moved.tf", "envs/c/moved.tf"]


def test_no_proof_covers_a_unit_whose_source_only_a_run_can_tell(tfsift, tmp_path):
    blind = UNIT.replace("../..", '${run_cmd("git", "rev-parse", "--show-toplevel")}')
    files = {"root.hcl": GENERATE, MODULE: VPC, "live/a/terragrunt.hcl": UNIT, "live/b/terragrunt.hcl": blind}
    write_files(top := tmp_path / "repo", files)
    document = json.dumps(plan(foreign_tag("aws_vpc.a")))
    write_files(tmp_path / "plans", {f"live/{name}/plan.json": document for name in "ab"})
    commit(top)
    session = Session(RootSet.find(top, plans=tmp_path / "plans"))
    session.take(session.read())
    session.propose([here("aws_vpc.a", TAG, root="live/a")])
    patch = session.draft().patch
    assert "may also reach live/b" in patch.offers[0].warnings[0]
    proof = compare(session.current.reviews.by_root["live/a"].changes, [], patch.parts["live/a"].offers)
    assert (proof.status, merged_proof(patch, {"live/a": proof}).status) == (Status.VERIFIED, Status.UNVERIFIED)
    write_files(top, {MODULE: VPC * 2})
    assert tfsift("roots", "-C", top, "--reached", "main").out.split() == ["live/a", "live/b"]


def test_roots_that_need_different_text_in_a_shared_file_get_no_patch(tmp_path):
    top, _ = repository(tmp_path, {"a": DRIFTED, "b": DRIFTED})
    session = Session(RootSet.find(top, plans=tmp_path / "plans"))
    session.take(session.read())
    reviews = session.current.reviews
    parts = [reviews.by_root[root].offer_part(here(A, "size", root=root, reason=root)) for root in reviews.by_root]
    with pytest.raises(RefusedError, match="need different text"):
        reviews.patch_of([replace(parts[0], parts=tuple(parts))])


@pytest.mark.parametrize(("size_in_b", "is_suggested"), [(2, True), (4, False)])
def test_the_reports_suggest_only_what_patch_takes(tfsift, tmp_path, size_in_b, is_suggested):
    def group(size):
        return {"id": "web", "name": "web", "min_size": 1, "max_size": 9, "desired_capacity": size}

    address = "module.app.aws_autoscaling_group.web"
    policy = {"id": "cpu", "autoscaling_group_name": "web", "policy_type": "TargetTrackingScaling", "enabled": True}
    scaler = resource("module.app.aws_autoscaling_policy.cpu", policy)
    plans = {
        "a": plan(resource(address, group(5), group(2), state=group(2)), scaler),
        "b": plan(resource(address, group(2), group(size_in_b)), scaler),
    }
    module = 'resource "aws_autoscaling_group" "web" {\n}\nresource "aws_autoscaling_policy" "cpu" {\n}\n'
    _, words = repository(tmp_path, plans, module)
    rows = json.loads(tfsift("check", *words, "--format", "json").out)["changes"]
    text = tfsift("check", *words).out
    assert bool(tfsift("patch", *words, "--suggested").out) is is_suggested
    assert [bool(rows[0]["suggested"]), "To ignore it" in text, "--suggested" in text] == [is_suggested] * 3
