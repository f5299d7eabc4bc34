"""Adopt where a value comes from another object, from outside, or from an expression that tfsift cannot evaluate."""

import pytest

from tests.builders import patched, plan, project, resource, review
from tests.remedies.test_adopt import A, B, adopt, block, document, drifted, local, source, variable
from tests.remedies.test_adopt_instances import KEYS, K, call
from tfsift import Project, Refusal
from tfsift.errors import RefusedError

C = "acme_thing.c"
OTHERS = block("", B) + block("", C)
OBJECTS = resource(B, {"id": "b-1", "ids": ["b-1"]}), resource(C, {"id": "c-1"})
CUT = "It cuts the link to"


def reviewed(tmp_path, files, old, new, address=A, others=OBJECTS, **more):
    return review(tmp_path, plan(drifted(old, new, address), *others, **more), files)


def text_of(found, address=A, name="main.tf"):
    return " ".join(patched(found, adopt(address))[name].split())


# The expression, its old and live value, and what it becomes.
OTHER_OBJECT = {
    "alone": (f"{B}.id", "b-1", "c-1", f"{C}.id"),
    "in a list": (f'["p", {B}.id]', ["p", "b-1"], ["p", "c-1"], f'["p", {C}.id]'),
    "in a text": (f'"${{{B}.id}}/*"', "b-1/*", "c-1/*", f'"${{{C}.id}}/*"'),
    "in a document": (
        f"jsonencode({{ r = {B}.id }})",
        document(r="b-1"),
        document(r="c-1"),
        f"jsonencode({{ r = {C}.id }})",
    ),
}


@pytest.mark.parametrize(("before", "old", "new", "after"), OTHER_OBJECT.values(), ids=OTHER_OBJECT)
def test_the_reference_goes_to_the_object_that_has_the_live_value(tmp_path, before, old, new, after):
    found = reviewed(tmp_path, source(before, OTHERS), old, new)
    assert patched(found, adopt()) == source(after, OTHERS)
    assert found.offer(adopt()).caveats == (f"It now refers to {C}.id, which has the live value.",)
    assert found.fix(found.changes[0]) == adopt()


def test_one_instance_refers_to_another_object(tmp_path):
    found = reviewed(tmp_path, OTHERS + block(KEYS + f"x = {B}.id"), "b-1", "c-1", K)
    assert f"x = lookup({{ k = {C}.id }}, each.key, {B}.id)" in text_of(found, K)


def test_the_other_object_may_be_an_instance_of_a_data_source(tmp_path):
    state = {"values": {"root_module": {"resources": [{"address": f'data.{C}["k"]', "values": {"id": "c-1"}}]}}}
    files = source(f"{B}.id", block("", B) + block(KEYS, C).replace("resource", "data"))
    found = reviewed(tmp_path, files, "b-1", "c-1", others=OBJECTS[:1], prior_state=state)
    assert f'x = data.{C}["k"].id' in text_of(found)


def test_an_object_in_a_module_is_reached_by_its_output(tmp_path):
    files = source("module.j.id", call("j") + call("k"))
    files["m/main.tf"] = block("", B) + f'output "id" {{ value = {B}.id }}\n'
    others = resource(f"module.j.{B}", {"id": "b-1"}), resource(f"module.k.{B}", {"id": "c-1"})
    assert "x = module.k.id" in text_of(reviewed(tmp_path, files, "b-1", "c-1", others=others))


def test_a_modules_input_gets_the_other_reference(tmp_path):
    files = {"main.tf": OTHERS + call("m", f"  v      = {B}.id\n"), "m/main.tf": variable() + block("x = var.v")}
    assert f"v = {C}.id" in text_of(reviewed(tmp_path, files, "b-1", "c-1", f"module.m.{A}"), f"module.m.{A}")


NO_REFERENCE = {
    "it uses this one": (block(f"y = {A}.id", C), OBJECTS),
    "it uses this one through a local": (local(f"{A}.id") + block("y = local.v", C), OBJECTS),
    "it waits for this one": (block(f"depends_on = [{A}]", C), OBJECTS),
    "two have the value": (
        block("", C) + block("", "acme_thing.d"),
        (*OBJECTS, resource("acme_thing.d", {"id": "c-1"})),
    ),
    "another type has it": (block("", "acme_other.c"), (OBJECTS[0], resource("acme_other.c", {"id": "c-1"}))),
    "it is replaced": (
        block("", C),
        (OBJECTS[0], resource(C, {"id": "c-1"}, {}, unknown={"id": True}, replace=[["y"]])),
    ),
}


@pytest.mark.parametrize(("other", "objects"), NO_REFERENCE.values(), ids=NO_REFERENCE)
def test_no_reference_is_written_to_a_doubtful_object(tmp_path, other, objects):
    found = reviewed(tmp_path, source(f"{B}.id", block("", B) + other), "b-1", "c-1", others=objects)
    assert 'x = "c-1"' in text_of(found)
    assert found.offer(adopt()).warnings[0].startswith(CUT)


def test_no_reference_makes_a_cycle_through_a_modules_output(tmp_path):
    inner = (
        variable() + block("", B) + block("y = var.v", C) + block(f"x = {B}.id") + f'output "o" {{ value = {A}.id }}\n'
    )
    files = {"main.tf": call("m", "  v = module.m.o\n"), "m/main.tf": inner}
    others = resource(f"module.m.{B}", {"id": "b-1"}), resource(f"module.m.{C}", {"id": "c-1"})
    found = reviewed(tmp_path, files, "b-1", "c-1", f"module.m.{A}", others)
    assert found.offer(adopt(f"module.m.{A}")).warnings[0].startswith(CUT)


def test_one_instance_keeps_the_reference_in_its_own_text(tmp_path):
    found = reviewed(tmp_path, OTHERS + block(KEYS + f'x = "${{{B}.id}}/old"'), "b-1/old", "b-1/new", K)
    assert f'x = lookup({{ k = "${{{B}.id}}/new" }}, each.key, "${{{B}.id}}/old")' in text_of(found, K)
    assert not found.offer(adopt(K)).warnings


GIVEN = {"variables": {"v": {"value": "b-1"}}}
BOTH = f'"${{{B}.id}}:${{{C}.id}}"'
# The expression, its old and live value, what it becomes, and the link that is cut.
CUTS = {
    "reference": (f"{B}.id", "b-1", "z-9", '"z-9"', f"{B}.id"),
    "one member": (f"[{B}.id, {C}.id]", ["b-1", "c-1"], ["z-9", "c-1"], f'["z-9", {C}.id]', f"{B}.id"),
    "one part of a text": (BOTH, "b-1:c-1", "z-9:c-1", f'"z-9:${{{C}.id}}"', f"{B}.id"),
    "one of two uses": (BOTH.replace(C, B), "b-1:b-1", "b-1:z-9", f'"${{{B}.id}}:z-9"', f"{B}.id"),
    "in a heredoc": (
        f'<<E\n{{"r": "${{{B}.id}}"}}\nE',
        '{"r": "b-1"}\n',
        document(r="z-9"),
        '<<E\n{"r": "z-9"}\nE',
        f"{B}.id",
    ),
    "an object's list": (f"{B}.ids", ["b-1"], ["z-9"], '["z-9"]', f"{B}.ids"),
    "given variable": ("var.v", "b-1", "z-9", '"z-9"', "var.v"),
    "unknown function": ("log(2, 2)", 1, 2, "2", "log()"),
    "module that is not installed": ("module.far.id", "b-1", "z-9", '"z-9"', "module.far.id"),
}


@pytest.mark.parametrize(("before", "old", "new", "after", "link"), CUTS.values(), ids=CUTS)
def test_a_link_is_cut_only_on_request_and_with_a_warning(tmp_path, before, old, new, after, link):
    rest = OTHERS + variable() + call("far", source="acme/far/acme")
    found = reviewed(tmp_path, source(before, rest), old, new, **GIVEN)
    assert patched(found, adopt()) == source(after, rest)
    assert found.offer(adopt()).warnings[0].startswith(f"{CUT} {link}:")
    assert (found.fix(found.changes[0]), found.suggestions()) == (None, ())


def test_a_link_is_cut_for_one_instance_only(tmp_path):
    found = reviewed(tmp_path, OTHERS + block(KEYS + f"x = {B}.id"), "b-1", "z-9", K)
    assert f'x = lookup({{ k = "z-9" }}, each.key, {B}.id)' in text_of(found, K)
    assert found.offer(adopt(K)).warnings[0].startswith(CUT)


def test_the_constant_stays_out_of_a_module_that_other_roots_may_use(tmp_path):
    files = {"prod/main.tf": call("m", source="../m"), "m/main.tf": block("", B) + block(f"x = {B}.id")}
    made = plan(drifted("b-1", "z-9", f"module.m.{A}"), resource(f"module.m.{B}", {"id": "b-1"}))
    opened, plan_file = project(tmp_path, made, files)
    texts = patched(Project(opened.root / "prod").review(plan_file), adopt(f"module.m.{A}"))
    assert {name: "z-9" in text for name, text in texts.items()} == {"prod/main.tf": True, "m/main.tf": False}
    assert f"x = var.a_x != null ? var.a_x : {B}.id" in texts["m/main.tf"]


def test_the_constant_goes_into_the_variable_file_of_this_deployment(tmp_path):
    files = source(f"{B}.id", OTHERS + variable(), prod_tfvars='v = "b-1"\n', dev_tfvars='v = "other"\n')
    texts = patched(reviewed(tmp_path, files, "b-1", "z-9", **GIVEN), adopt())
    assert {name: "z-9" in text for name, text in texts.items()} == {"main.tf": False, "prod.tfvars": True}


def test_what_takes_the_place_of_a_secret_is_not_written(tmp_path):
    files = source('"key ${var.password}"', 'variable "password" {}\n' + OTHERS)
    found = reviewed(
        tmp_path, files, "key hunter2-c4a9", "key plain", variables={"password": {"value": "hunter2-c4a9"}}
    )
    assert "is a secret" in found.offer(adopt()).reason


def test_a_list_of_several_references_is_never_replaced_whole(tmp_path):
    files = source(f"sort([{B}.id, upper({C}.id)])", OTHERS)
    assert isinstance(reviewed(tmp_path, files, ["C-1", "b-1"], ["b-1", "C-1"]).offer(adopt()), Refusal)


# As above, with no link cut. The plan gives the value of `log()`.
PLANNED_PARTS = {
    "list": ('[log(2, 2), "p"]', [1, "p"], [1, "q"], '[log(2, 2), "q"]'),
    "text": ('"${log(2, 2)}-old"', "1-old", "1-new", '"${log(2, 2)}-new"'),
    "document": (
        "jsonencode({ j = [log(2, 2), log(4, 2)], k = 1 })",
        document(j=[1, 2], k=1),
        document(j=[1, 2], k=5),
        "jsonencode({ j = [log(2, 2), log(4, 2)], k = 5 })",
    ),
}


@pytest.mark.parametrize(("before", "old", "new", "after"), PLANNED_PARTS.values(), ids=PLANNED_PARTS)
def test_a_part_that_cannot_be_evaluated_stays(tmp_path, before, old, new, after):
    found = reviewed(tmp_path, source(before), old, new, others=())
    assert patched(found, adopt()) == source(after)
    assert found.fix(found.changes[0]) == adopt()


@pytest.mark.parametrize(
    ("expression", "old", "new"),
    [
        ("[log(2, 2), log(4, 2)]", [1, 2], [1]),
        ('"${log(2, 2)}-${log(4, 2)}-a"', "1-2-a", "1-2-b"),
        ("timestamp()", "a", "b"),
    ],
)
def test_a_part_with_no_one_value_in_the_plan_is_not_edited(tmp_path, expression, old, new):
    answer = reviewed(tmp_path, source(expression), old, new, others=()).offer(adopt())
    assert isinstance(answer, Refusal) or answer.warnings[0].startswith(CUT)


def test_a_value_that_an_unknown_part_reads_is_not_edited(tmp_path):
    files = source("[local.v, log(local.v, 2)]", local(2))
    assert patched(reviewed(tmp_path, files, [2, 1], [4, 1], others=()), adopt()) == source(
        "[4, log(local.v, 2)]", local(2)
    )


D = "acme_thing.d"
THREE = (*OBJECTS, resource(D, {"id": "d-1"}))
PAIR = f"[{B}.id, {C}.id]"
SHARED_PAIR = local(PAIR) + block("x = local.v", "acme_thing.e")
# The marked instance, its argument and its live value, and what the argument becomes. It had b and c.
MEMBERS = {
    "added": (A, PAIR, "bcd", f"[{B}.id, {C}.id, {D}.id]"),
    "added first": (A, PAIR, "dbc", f"[{D}.id, {B}.id, {C}.id]"),
    "added to a shared list": (A, "local.v", "bcd", f"concat(local.v, [{D}.id])"),
    "added for one instance": (K, PAIR, "bcd", f"concat({PAIR}, lookup({{ k = [{D}.id] }}, each.key, []))"),
    "swapped in a shared list": (A, "local.v", "bd", f"[for item in local.v : item == {C}.id ? {D}.id : item]"),
    "swapped for one instance": (
        K,
        "local.v",
        "bd",
        f'[for item in local.v : each.key == "k" && item == {C}.id ? {D}.id : item]',
    ),
    "gone from a shared list": (A, "local.v", "b", f"[for item in local.v : item if !contains([{C}.id], item)]"),
    "gone for one instance": (
        K,
        PAIR,
        "b",
        f'[for item in {PAIR} : item if !contains([["k", {C}.id]], [each.key, item])]',
    ),
}


def with_members(tmp_path, address, before, live):
    files = OTHERS + block("", D) + SHARED_PAIR + block((KEYS if address == K else "") + f"x = {before}")
    return reviewed(tmp_path, files, ["b-1", "c-1"], [f"{name}-1" for name in live], address, THREE)


@pytest.mark.parametrize(("address", "before", "live", "after"), MEMBERS.values(), ids=MEMBERS)
def test_the_members_of_a_list_stay_references(tmp_path, address, before, live, after):
    found = with_members(tmp_path, address, before, live)
    assert f"x = {after} }}" in text_of(found, address)
    assert found.fix(found.changes[0]) == adopt(address)


def test_a_foreign_member_in_a_shared_list_cuts_only_its_own_link(tmp_path):
    found = with_members(tmp_path, A, "local.v", "bz")
    assert f'x = [for item in local.v : item == {C}.id ? "z-1" : item]' in text_of(found)
    assert found.offer(adopt()).warnings[0].startswith(f"{CUT} {C}.id:")


def test_two_marks_make_no_cycle(tmp_path):
    files = block("", B) + block(f"x = {B}.id") + block(f"x = {B}.id", C)
    a, c = (
        resource(at, {"id": own, "x": live}, {"id": own, "x": "b-1"}, state={"id": own, "x": "b-1"})
        for at, own, live in ((A, "a-1", "c-1"), (C, "c-1", "a-1"))
    )
    found = review(tmp_path, plan(a, c, OBJECTS[0]), files)
    assert f"x = {C}.id" in text_of(found)
    with pytest.raises(RefusedError, match="would make a cycle"):
        found.patch([adopt(A), adopt(C)])


def test_no_reference_is_written_to_a_value_that_has_drifted_too(tmp_path):
    files = source(f"{B}.x", block('x = "b-1"', B) + block('x = "c-1"', C))
    found = reviewed(tmp_path, files, "b-1", "c-1", others=(resource(B, {"x": "b-1"}), drifted("c-1", "z-9", C)))
    assert found.offer(adopt()).warnings[0].startswith(CUT)


def test_no_reference_is_written_to_an_instance_that_another_call_lacks(tmp_path):
    counted = block("count = length(var.v) - 1", C) + block(f"for_each = toset(var.v)\n  x = {B}.id")
    files = {
        "main.tf": call("m", '  v = ["j", "k"]\n') + call("n", '  v = ["j"]\n'),
        "m/main.tf": variable() + block("", B) + counted,
    }
    ids = {f"module.m.{B}": "b-1", f"module.m.{C}[0]": "c-1", f"module.n.{B}": "b-2"}
    others = [resource(address, {"id": known}) for address, known in ids.items()]
    found = reviewed(tmp_path, files, "b-1", "c-1", f"module.m.{K}", others)
    assert f"{C}[0]" not in "".join(patched(found, adopt(f"module.m.{K}")).values())


def test_leaving_out_an_entry_that_is_passed_in_cuts_a_link(tmp_path):
    given = {"variables": {"v": {"value": {"p": "1", "q": "2"}}}}
    found = reviewed(tmp_path, source("var.v", variable()), {"p": "1", "q": "2"}, {"p": "1"}, others=(), **given)
    assert found.offer(adopt()).warnings[0].startswith(f"{CUT} var.v:")


def test_a_secret_member_that_is_gone_is_not_copied_into_the_source(tmp_path):
    url = "https://bot:hunter2-c4a9@example.com/hook"
    shared = OTHERS + variable() + local(f"[{B}.id, var.v]") + block("x = local.v", D)
    files = source("local.v", shared, terraform_tfvars=f'v = "{url}"\n')
    assert "is a secret" in reviewed(tmp_path, files, ["b-1", url], ["b-1"]).offer(adopt()).reason
