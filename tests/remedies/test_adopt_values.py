"""Adopt writes only real values, and only the part that differs."""

import json

import pytest
from msgspec.structs import replace

from tests.builders import here, patched, plan, resource, review
from tests.remedies.test_adopt import A, adopt, block, drifted, local, source
from tfsift import Cause, Offer, Refusal, Verdict
from tfsift.providers.schemas import shapes_from_schema
from tfsift.remedies.adopt.offer import fixes
from tfsift.remedies.adopt.value_edits import goal_of
from tfsift.remedies.context import RemedyContext


def constant(value):
    return block(f"x = {json.dumps(value)}")


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("Qm7", "****", "placeholder"),
        ("Qm7", "<redacted>", "placeholder"),
        ("https://git.example.org/?t=Qm7&b=main", "https://git.example.org/?t=*****&b=main", "placeholder"),
        ('{"code":"Qm7","n":1}', '{"code":"********","n":1}', "placeholder"),
        ([{"code": "Qm7"}], [{"code": "****"}], "placeholder"),
        ("2026-01-05T09:00:00Z", "2026-04-02T14:21:07Z", "a time that a program wrote"),
        ({"LastModified": 1700000000}, {"LastModified": 1700009000}, "a time that a program wrote"),
    ],
)
def test_a_value_that_is_not_real_or_lasting_is_refused(tmp_path, old, new, reason):
    reviewed = review(tmp_path, plan(drifted(old, new)), constant(old))
    assert reason in reviewed.offer(adopt()).reason
    assert reviewed.fix(reviewed.changes[0]) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0 1 * * *", "* * * * *"),
        ("s3:Get*", "*"),
        ("public", "hidden"),
        ("Read this first, please.", "Read ***this*** first, please."),
        ("2030-06-30", "2030-06-30 00:00:00+00"),
        ("2026-04-02T16:21:07+02:00", "2026-04-02T14:21:07Z"),
        ("2030-06-30T23:59:59Z", "2031-06-30T23:59:59Z"),
    ],
)
def test_a_value_that_only_looks_like_one_is_adopted(tmp_path, old, new):
    assert patched(review(tmp_path, plan(drifted(old, new)), constant(old)), adopt()) == {"main.tf": constant(new)}


@pytest.mark.parametrize(
    ("old", "new"), [("ci", ""), (86400, 0), (["p"], []), ([{"p": 1, "q": "a"}], [{"p": 1, "q": ""}])]
)
def test_a_blank_is_adopted_only_with_drift_on_record(tmp_path, old, new):
    unread = review(tmp_path, plan(resource(A, {"x": new}, {"x": old})), constant(old))
    assert "may never report x" in unread.offer(adopt()).reason
    assert isinstance(review(tmp_path, plan(drifted(old, new)), constant(old)).offer(adopt()), Offer)


def test_what_a_controller_may_have_set_is_adopted_only_on_request(tmp_path):
    address = "aws_ecs_service.a"
    reviewed = review(tmp_path, plan(drifted(2, 5, address, "desired_count")), block("desired_count = 2", address))
    assert reviewed.fix(reviewed.changes[0]) is None
    assert isinstance(reviewed.offer(adopt(address, "desired_count")), Offer)


def test_what_the_api_chose_at_creation_is_adopted_although_a_controller_could_change_it(tmp_path):
    address = "azurerm_postgresql_flexible_server.a"
    entry = resource(address, {"zone": "1"}, {"zone": None})
    reviewed = review(tmp_path, plan(entry), block("", address))
    row = replace(reviewed.changes[0], verdict=Verdict.UNSURE, first_cause=Cause.UNTOUCHED)  # as a history would say
    assert fixes(RemedyContext(reviewed.context, [row]), row) == [adopt(address, "zone")]


def test_a_new_block_has_its_empty_value(tmp_path):
    address, own = "aws_autoscaling_group.a", {"key": "Name", "value": "n"}
    files = block('tag {\n    key   = "Name"\n    value = "n"\n  }', address)
    reviewed = review(tmp_path, plan(drifted([own], [{"key": "Managed", "value": ""}, own], address, "tag")), files)
    assert 'key   = "Managed"\n    value = ""' in patched(reviewed, adopt(address, "tag"))["main.tf"]


def test_a_new_block_has_the_empty_strings_that_the_schema_requires():
    attributes = {"prefix": {"type": "string", "required": True}, "note": {"type": "string", "optional": True}}
    thing = {"block": {"block_types": {"rule": {"nesting_mode": "set", "block": {"attributes": attributes}}}}}
    schema = json.dumps({"provider_schemas": {"acme": {"resource_schemas": {"acme_thing": thing}}}})
    shape = shapes_from_schema(schema.encode())["acme_thing"]
    assert goal_of(None, [], [{"days": 1, "prefix": "", "note": ""}], "rule", shape) == [{"days": 1, "prefix": ""}]


IF = "<<-E\n    Disk is full.\n    %{if local.v}@pager now%{endif}\n    Bye.\n  E"
FLUSH = "<<E\nhosts:\n%{ for h in local.v ~}\n- ${h}\n%{ endfor ~}\nend\nE"
PAGE, HOSTS = "Disk is full.\n@pager now\nBye.\n", "hosts:\n- p\n- q\nend\n"
# The expression, the local, the old value, a replacement in it, and the replacement in the source.
TEMPLATES = {
    "text": (IF, "true", PAGE, ("is full", "is nearly full"), ("is full", "is nearly full")),
    "text in a branch": (IF, "true", PAGE, ("now", "soon"), ("now", "soon")),
    "new line": (IF, "true", PAGE, ("Bye.", "See ${x}.\nBye."), ("Bye.", "See $${x}.\n    Bye.")),
    "last line": (IF, "true", PAGE, ("Bye.\n", "Bye.\nPS\n"), ("Bye.\n", "Bye.\n    PS\n")),
    "line gone": (IF, "true", PAGE, ("Bye.\n", ""), ("    Bye.\n", "")),
    "condition": (IF, "true", PAGE, ("@pager now", ""), ("v = true", "v = false")),
    "quoted": ('"a\\n%{if local.v}b%{endif} c"', "true", "a\nb c", ("c", '"d"'), (' c"', ' \\"d\\""')),
    "after a loop": (FLUSH, '["p", "q"]', HOSTS, ("end", "done"), ("\nend", "\ndone")),
    "member": (FLUSH, '["p", "q"]', HOSTS, ("- q", "- r"), ('"q"', '"r"')),
    "new member": (FLUSH, '["p", "q"]', HOSTS, ("- q\n", "- q\n- r\n"), ('"q"', '"q", "r"')),
    "member gone": (FLUSH, '["p", "q"]', HOSTS, ("- p\n", ""), ('"p", ', "")),
    "document": (
        '<<E\n{"j": 1%{if local.v}, "k": 2%{endif}}\nE',
        "true",
        '{"j": 1, "k": 2}\n',
        ('{"j": 1, "k": 2}\n', '{"j":1,"k":3}'),
        ('"k": 2', '"k": 3'),
    ),
}


@pytest.mark.parametrize(("code", "value", "old", "in_value", "in_source"), TEMPLATES.values(), ids=TEMPLATES)
def test_a_template_keeps_its_conditions_and_loops(tmp_path, code, value, old, in_value, in_source):
    files = source(code, local(value))
    reviewed = review(tmp_path, plan(drifted(old, old.replace(*in_value))), files)
    assert patched(reviewed, adopt()) == {"main.tf": files["main.tf"].replace(*in_source)}


def test_a_shared_template_is_not_replaced_by_its_text(tmp_path):
    files = source("local.v", local('"a%{if true}b%{endif}"') + block("x = local.v", "acme_thing.b"))
    assert isinstance(review(tmp_path, plan(drifted("ab", "cb")), files).offer(adopt()), Refusal)


def test_yamlencode_takes_several_edits_from_yaml_in_any_layout(tmp_path):
    files = source("[yamlencode({ j = local.v, k = 1, m = { n = [1] } })]", local(7))
    old, new = '"j": 7\n"k": 1\n"m":\n  "n":\n  - 1\n', "k: 2\nj: 7\nm: {'n': [1, 3]}\n"
    reviewed = review(tmp_path, plan(drifted([old], [new])), files)
    assert "{ j = local.v, k = 2, m = { n = [1, 3] } }" in patched(reviewed, adopt())["main.tf"]
    assert "in its own layout" in reviewed.offer(adopt()).caveats[0]


def test_blocks_in_another_order_are_one_row_whose_fix_moves_their_text(tmp_path):
    def actor(code, kind):
        return f'  # The {kind}.\n  bypass_actors {{\n    actor_id   = {code}\n    actor_type = "{kind}"\n  }}\n'

    address, first, second = "github_repository_ruleset.a", actor("local.v", "Team"), actor(5, "Role")
    actors = [{"actor_id": 9, "actor_type": "Team"}, {"actor_id": 5, "actor_type": "Role"}]
    head = local(9) + 'resource "github_repository_ruleset" "a" {\n'
    reviewed = review(
        tmp_path, plan(drifted(actors, actors[::-1], address, "bypass_actors")), f"{head}{first}\n{second}}}\n"
    )
    (row,) = reviewed.changes
    assert patched(reviewed, reviewed.fix(row)) == {"main.tf": f"{head}{second}\n{first}}}\n"}
    assert here(address, "bypass_actors") in reviewed.offer(here(address, "bypass_actors[0].actor_id")).alternatives


def test_a_list_in_another_order_keeps_its_references(tmp_path):
    files = source('[acme_thing.b.id, "p"]', block("", "acme_thing.b"))
    reviewed = review(
        tmp_path, plan(drifted(["b-1", "p"], ["p", "b-1"]), resource("acme_thing.b", {"id": "b-1"})), files
    )
    assert 'x = ["p", acme_thing.b.id]' in patched(reviewed, adopt())["main.tf"]


DOCUMENT = """data "aws_iam_policy_document" "d" {
  statement {
    actions   = ["s3:List*", "s3:Get*"]
    resources = ["*"]
  }
}
"""
STATEMENT = {"Effect": "Allow", "Action": ["s3:List*", "s3:Get*"], "Resource": "*"}


def policy_review(tmp_path, statements, other=""):
    old, new = (json.dumps({"Version": "2012-10-17", "Statement": side}) for side in ([STATEMENT], statements))
    stored = {
        "address": "data.aws_iam_policy_document.d",
        "mode": "data",
        "type": "aws_iam_policy_document",
        "name": "d",
    }
    state = {"values": {"root_module": {"resources": [stored | {"values": {"json": old}}]}}}
    files = source("data.aws_iam_policy_document.d.json", DOCUMENT + other)
    return review(tmp_path, plan(drifted(old, new), prior_state=state), files)


def test_a_policy_is_adopted_in_the_document_that_makes_it(tmp_path):
    edited = STATEMENT | {"Action": ["s3:Get*", "s3:Put*", "s3:List*"]}
    added = {"Effect": "Deny", "Action": "*", "Condition": {"Bool": {"aws:SecureTransport": False}}}
    text = patched(policy_review(tmp_path, [edited, added]), adopt())["main.tf"]
    assert '["s3:List*", "s3:Get*", "s3:Put*"]' in text
    assert 'effect  = "Deny"' in text
    assert (
        'condition {\n      test     = "Bool"\n      variable = "aws:SecureTransport"\n      values   = ["false"]'
        in text
    )
    assert "x = data.aws_iam_policy_document.d.json" in text


def test_a_policy_document_that_another_resource_uses_is_left_alone(tmp_path):
    other = block("x = data.aws_iam_policy_document.d.minified_json", "acme_thing.b")
    refusal = policy_review(tmp_path, [STATEMENT | {"Action": "*"}], other).offer(adopt())
    assert "acme_thing.b x is made from this value" in refusal.reason


def test_a_part_that_cannot_be_evaluated_does_not_stop_an_edit_beside_it(tmp_path):
    files = block('tags = { A = "1", B = module.missing.name }', "aws_vpc.a")
    reviewed = review(tmp_path, plan(drifted({"A": "1", "B": "b"}, {"A": "2", "B": "b"}, "aws_vpc.a", "tags")), files)
    assert patched(reviewed, adopt("aws_vpc.a", 'tags["A"]')) == {"main.tf": files.replace('"1"', '"2"')}
