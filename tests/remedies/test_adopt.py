"""Adopt: where the live value is written, and when it is not."""

import json

import pytest

from tests.builders import foreign_tag, patched, plan, resource, review
from tfsift import Mark, Refusal, Remedy
from tfsift.configuration.evaluate import Evaluator

A, B = "acme_thing.a", "acme_thing.b"


def adopt(address=A, path="x"):
    return Mark(Remedy.ADOPT, address, path)


def drifted(old, new, address=A, name="x", **more):
    return resource(address, {name: new}, {name: old}, state={name: old}, **more)


def block(body, address=A):
    return 'resource "{}" "{}" {{\n  {}\n}}\n'.format(*address.split("."), body)


def source(expression, other="", **files):
    """`other` starts main.tf. In a file's name, the last underscore stands for a dot."""
    named = {".".join(name.rsplit("_", 1)): text for name, text in files.items()}
    return {"main.tf": f"{other}\n{block(f'x = {expression}')}#", **named}


def local(text):
    return f"locals {{\n  v = {text}\n}}\n"


def variable(body=""):
    return f'variable "v" {{\n  {body}\n}}\n'


def document(**content):
    return json.dumps(content, separators=(",", ":"), sort_keys=True)


SHARED = block("x = local.v", B)
READ = "local.v\n}\n#"
WITHOUT = "{ for key, value in local.v : key => value if !contains([%s], key) }"
YAML = 'yamldecode(file("s.yaml"))'
OPTIONAL = variable("type = object({ o = optional(object({ p = number, q = number }), { p = 1, q = 2 }) })")


def merging(entry, steps):
    return source(YAML + steps, block(f"x = {YAML}.d", B), s_yaml="d: &d\n  p: &p 1\n  m: &m {q: 5}\n" + entry)


# The files, the old and the live value, and then a text of the source and what becomes of it.
EDITS = {
    "literal": (source("1 # why"), 1, 2, "1 # why", "2 # why"),
    "number as text": (source("1"), "1", "2", "x = 1", "x = 2"),
    "live text is data": (source('"a"'), "a", '"${b}"\n%{c}', '"a"\n', '"\\"$${b}\\"\\n%%{c}"\n'),
    "own local": (source("local.v", local(1)), 1, 2, "v = 1", "v = 2"),
    "shared local": (source("local.v", local(1) + SHARED), 1, 2, READ, "2\n}\n#"),
    "local of an output": (source("local.v", local(1) + 'output "o" { value = local.v }'), 1, 2, READ, "2\n}\n#"),
    "local of a provider": (source("local.v", local(1) + 'provider "acme" { p = local.v }'), 1, 2, READ, "2\n}\n#"),
    "local of a count": (source("local.v", local(1) + block("count = local.v", B)), 1, 2, READ, "2\n}\n#"),
    "default": (source("var.v", variable("default = 1")), 1, 2, "default = 1", "default = 2"),
    "tfvars": (source("var.v", variable("default = 3"), terraform_tfvars="v = 1\n"), 1, 2, "v = 1", "v = 2"),
    "tfvars.json": (source("var.v", variable()) | {"a.auto.tfvars.json": '{"v": "a"}'}, "a", "${b}", '"a"', '"${b}"'),
    "tf.json": ({"m.tf.json": '{"resource": {"acme_thing": {"a": {"x": "k"}}}}'}, "k", "${b}", '"k"', '"$${b}"'),
    "lookup": (source('lookup(local.v, "k", 1)', local("{ j = 5 }")), 1, 2, "{ j = 5 }", "{ j = 5, k = 2 }"),
    "try": (source("try(local.v.k.n, 1)", local("{ k = {} }")), 1, 2, "k = {}", "k = { n = 2 }"),
    "coalesce": (source("coalesce(var.v, 1)", variable("default = null")), 1, 2, "= null", "= 2"),
    "conditional": (source("local.v ? 1 : 3", local("true")), 1, 2, "? 1", "? 2"),
    "unless null": (source("var.v != null ? var.v : 1", variable("default = null")), 1, 2, "t = null", "t = 2"),
    "splat": (source("local.v[*].n", local("[{ n = 1 }, { n = 3 }]")), [1, 3], [1, 4], "n = 3", "n = 4"),
    "element": (source("element(local.v, 3)", local("[5, 1]")), 1, 2, "[5, 1]", "[5, 2]"),
    "flatten": (source("flatten([[7], local.v])[2]", local("[5, 1]")), 1, 2, "[5, 1]", "[5, 2]"),
    "loop": (source("[for o in local.v : o.n if o.n < 5][0]", local("[{ n = 5 }, { n = 1 }]")), 1, 2, "n = 1", "n = 2"),
    "spread": (source("merge(local.v...).k", local("[{ j = 1 }, { k = 1 }]")), 1, 2, "k = 1", "k = 2"),
    "product": (source("local.v * 60", local(2)), 120, 300, "v = 2", "v = 5"),
    "no whole factor": (source("local.v * 60", local(2)), 120, 130, "local.v * 60", "130"),
    "part of a text": (source('"${local.v}.large"', local('"t3"')), "t3.large", "m5.large", '"t3"', '"m5"'),
    "rest of a text": (source('"${local.v}.large"', local('"t3"')), "t3.large", "t3.nano", "large", "nano"),
    "format": (source('format("%s.large", local.v)', local('"t3"')), "t3.large", "m5.large", '"t3"', '"m5"'),
    "join": (source('join(",", local.v)', local('["p"]')), "p", "p,q", '["p"]', '["p", "q"]'),
    "split": (source('compact(split(",", local.v))', local('"p"')), ["p"], ["p", "q"], '"p"', '"p,q"'),
    "object after object": (
        source("[{\n    p = 1\n  }]"),
        [{"p": 1}],
        [{"p": 1}, {"p": 2}],
        "  }]",
        "    }, {\n    p = 2\n  }]",
    ),
    "appended": (source('["p", local.v]', local('"q"')), ["p", "q"], ["p", "q", "r"], "local.v]", 'local.v, "r"]'),
    "inserted": (source('["p", local.v]', local('"q"')), ["p", "q"], ["p", "r", "q"], '"p", ', '"p", "r", '),
    "removed": (source('concat(["p"], local.v)', local('["q", "r"]')), ["p", "q", "r"], ["p", "r"], '"q", ', ""),
    "shared list": (source("local.v", local("[1]") + SHARED), [1], [1, 2], READ, "concat(local.v, [2])\n}\n#"),
    "typed set": (
        source("var.v", variable("type = set(string)"), terraform_tfvars='v = ["q", "p"]\n'),
        ["p", "q"],
        ["q"],
        ', "p"',
        "",
    ),
    "optional": (
        source("var.v.o.p", OPTIONAL, terraform_tfvars="v = {\n}\n"),
        1,
        5,
        "v = {\n}",
        "v = {\n  o = {\n    p = 5\n    q = 2\n  }\n}",
    ),
    "yaml": (source(f"{YAML}.k", s_yaml="é: 0\nk: p # why\n"), "p", "no", "p # why", '"no" # why'),
    "yaml entry": (source(f"try({YAML}.k.p, 1)", s_yaml="k:\r\n  m: 1\r\nz: 1"), 1, 2, "m: 1", "m: 1\r\n  p: 2"),
    "yaml item": (source(f"{YAML}.k", s_yaml="k:\n- p\n- q # old\n"), ["p", "q"], ["p"], "- q # old\n", ""),
    "yaml flow": (source(f"{YAML}.k", s_yaml="k: [p]\n"), ["p"], ["p", "q"], "[p]", "[p, q]"),
    "yaml merge": (merging("k:\n  <<: *d # why\nz: 1\n", ".k.p"), 1, 2, "# why\n", "# why\n  p: 2\n"),
    "yaml merge, overridden": (merging("k: {<<: *d, p: 3}\n", ".k.p"), 3, 2, "p: 3", "p: 2"),
    "yaml merge, nested": (merging("k: {<<: *d}\n", ".k.m.q"), 5, 6, "*d}", "*d, m: {<<: *m, q: 6}}"),
    "yaml alias of a map": (merging("k: *d\n", ".k.p"), 1, 2, "k: *d", "k: {<<: *d, p: 2}"),
    "yaml alias of a scalar": (merging("k: *p\n", ".k"), 1, 2, "k: *p", "k: 2"),
    "yaml anchor": (source(f"{YAML}.k", s_yaml="k: &k 1\nz: *k\n"), 1, 2, "&k 1", "&k 2"),
    "yamlencode": (
        source("yamlencode({ j = 1 + 1, k = 1 })"),
        '"j": 2\n"k": 1\n',
        '"j": 2\n"k": 3\n',
        "k = 1",
        "k = 3",
    ),
    "sum": (source("sum(local.v)", local("[1, 2]")), 3, 5, "[1, 2]", "[1, 4]"),
    "csv": (source('csvdecode(file("s.csv"))[1].k', s_csv="j,k\né,p\n2,p\n"), "p", 'q,"', "2,p", '2,"q,"""'),
    "json file": (source('jsondecode(file("s.json")).k', s_json='{\n  "k": 1\n}'), 1, 2, '"k": 1', '"k": 2'),
    "jsonencode": (
        source("jsonencode({ j = local.v, k = 1 })", local(7)),
        document(j=7, k=1),
        document(j=7, k="1"),
        "k = 1",
        'k = "1"',
    ),
    "heredoc": (
        source('<<-E\n  {"j": "p${local.v}", "k": [1]}\n  E', local(7)),
        '{"j": "p7", "k": [1]}\n',
        document(j="p7", k=[1, "${x}"]),
        "[1]",
        '[1, "$${x}"]',
    ),
    "hole of a heredoc": (
        source('<<E\n{"j": ${jsonencode(local.v)}, "k": 1}\nE', local("[7]")),
        '{"j": [7], "k": 1}\n',
        document(j=[8], k=1),
        "[7]",
        "[8]",
    ),
    "script": (
        source("<<-E\n    run ${local.v} now\n    stop\n  E", local(7)),
        "run 7 now\nstop\n",
        "run 7 later\nlog ${HOME}\nstop\n",
        "now\n",
        "later\n    log $${HOME}\n",
    ),
    "template's variable": (
        source('templatefile("t.tftpl", { n = 1 })', t_tftpl='{"k": ${n}}'),
        '{"k": 1}',
        '{"k": 2}',
        "n = 1",
        "n = 2",
    ),
    "joins a list": (source('contains(["a"], "b") ? 2 : 1'), 1, 2, '["a"]', '["a", "b"]'),
    "leaves a list": (source('contains(["a", "b"], "b") ? 1 : 2'), 1, 2, '["a", "b"]', '["a"]'),
    "new argument": ({"main.tf": block("y = 1")}, None, 2, "y = 1", "y = 1\n  x = 2"),
    "new block": ({"main.tf": block("y = 1")}, [], [{"p": 1, "q": ""}], "y = 1", "y = 1\n\n  x {\n    p = 1\n  }"),
}


@pytest.mark.parametrize(("files", "old", "new", "before", "after"), EDITS.values(), ids=EDITS)
def test_the_value_goes_where_it_is_set(tmp_path, files, old, new, before, after):
    reviewed = review(tmp_path, plan(drifted(old, new)), files)
    ((name, text),) = patched(reviewed, adopt()).items()
    assert before in files[name]
    assert text == files[name].replace(before, after)


VALIDATED = variable('default = 1\n  validation {\n    condition = var.v < 2\n    error_message = "No."\n  }')
REFUSALS = {
    "follower": (source("1", block(f"y = {A}.x", B)), [resource(B, {"y": 1})], {}, f"{B} y is made from"),
    "volatile function": (source("timestamp()"), [], {}, "because of timestamp()"),
    "stale source": (source("9"), [], {}, "not what the source gives"),
}


@pytest.mark.parametrize(("files", "others", "more", "reason"), REFUSALS.values(), ids=REFUSALS)
def test_refusals(tmp_path, files, others, more, reason):
    reviewed = review(tmp_path, plan(drifted(1, 2), *others, **more), files)
    assert reason in reviewed.offer(adopt()).reason


@pytest.mark.parametrize(
    ("address", "name", "new", "more"),
    [
        (A, "x", "hunter2-c4a9", {"sensitive": {"x": True}}),
        (A, "x", "postgres://app:hunter2-c4a9@db/app", {}),
        ("aws_db_instance.a", "password", "hunter2-c4a9", {}),
    ],
)
def test_a_secret_is_refused(tmp_path, address, name, new, more):
    reviewed = review(tmp_path, plan(drifted("old", new, address, name, **more)), block(f'{name} = "old"', address))
    answer = reviewed.offer(adopt(address, name))
    assert "is a secret" in answer.reason
    assert "hunter2" not in repr(answer)


def test_what_only_the_provider_sets_is_refused(tmp_path):
    reviewed = review(tmp_path, plan(drifted("a", "b", "aws_vpc.a", "arn")), block("", "aws_vpc.a"))
    assert "Only the provider" in reviewed.offer(adopt("aws_vpc.a", "arn")).reason


def test_a_shared_literal_changes_only_if_all_instances_have_the_value(tmp_path):
    first, second, files = f"{A}[0]", f"{A}[1]", block("count = 2\n  x     = 1")
    unlike = review(tmp_path, plan(drifted(1, 2, first), drifted(1, 3, second)), files)
    assert unlike.offer(adopt(first)).silences == unlike.changes[:1]
    alike = review(tmp_path, plan(drifted(1, 2, first), drifted(1, 2, second)), files)
    assert [row.address for row in alike.offer(adopt(first)).silences] == [first, second]


@pytest.mark.parametrize(
    ("expression", "old", "new"),
    [
        ("coalesce(each.value, 1)", "null", "2"),
        ("each.value != null ? each.value : 1", "null", "2"),
        ("each.value ? 2 : 1", "false", "true"),
        ("{ small = 1, large = 2 }[each.value]", '"small"', '"large"'),
        ("lookup({ small = 1, large = 2 }, each.value)", '"small"', '"large"'),
        ("merge({ n = 1 }, each.value).n", "{}", "{ n = 2 }"),
    ],
)
def test_one_instance_gets_the_value_in_its_own_entry(tmp_path, expression, old, new):
    def files(entry):
        return {"main.tf": local(f"{{ j = {old}, k = {entry} }}") + block(f"for_each = local.v\n\n  x = {expression}")}

    assert patched(review(tmp_path, plan(drifted(1, 2, f'{A}["k"]')), files(old)), adopt(f'{A}["k"]')) == files(new)


def test_taking_out_the_last_rule_warns_that_the_provider_then_takes_any(tmp_path):
    group, files = "aws_security_group.a", block("ingress {\n    from_port = 22\n  }", "aws_security_group.a")
    reviewed = review(tmp_path, plan(drifted([{"from_port": 22}], [], group, "ingress")), files)
    assert "may show in no plan" in reviewed.offer(adopt(group, "ingress")).warnings[0]


def test_a_shared_module_gets_the_value_from_the_root(tmp_path):
    module = variable("default = 1") + block("x = var.v")
    files = {"main.tf": 'module "m" {\n  source = "./m"\n}\n', "m/main.tf": module}
    reviewed = review(tmp_path, plan(drifted(1, 2, f"module.m.{A}")), files)
    assert patched(reviewed, adopt(f"module.m.{A}")) == {"main.tf": 'module "m" {\n  source = "./m"\n  v      = 2\n}\n'}


def test_a_value_that_a_validation_rejects_stays_out_of_the_variable(tmp_path):
    files = source("var.v", VALIDATED)
    assert patched(review(tmp_path, plan(drifted(1, 2)), files), adopt())["main.tf"].endswith(block("x = 2") + "#")


def test_two_keys_share_one_merge(tmp_path):
    files = local('{ A = "1" }') + block("tags = local.v", "aws_vpc.a") + SHARED
    entry = drifted({"A": "1"}, {"A": "1", "B": "2", "c d": "3"}, "aws_vpc.a", "tags")
    marks = adopt("aws_vpc.a", 'tags["B"]'), adopt("aws_vpc.a", 'tags["c d"]')
    text = patched(review(tmp_path, plan(entry), files), *marks)["main.tf"]
    assert 'tags = merge(local.v, { "c d" = "3", B = "2" })' in text


def test_marks_share_one_copy_of_a_modules_default(tmp_path):
    module = variable('default = { A = "1", B = "2", C = "3" }') + block("tags = var.v", "aws_vpc.a")
    files = {"main.tf": 'module "m" {\n  source = "./m"\n}\n', "m/main.tf": module}
    address = "module.m.aws_vpc.a"
    entry = drifted({"A": "1", "B": "2", "C": "3"}, {"A": "x", "C": "3", "D": "y"}, address, "tags")
    text = patched(review(tmp_path, plan(entry), files), *(adopt(address, f'tags["{key}"]') for key in "ABD"))
    assert 'v = {\n    A = "x"\n    C = "3"\n    D = "y"\n  }' in text["main.tf"]


def test_new_entries_stay_on_the_line_of_their_collection(tmp_path):
    files = local("{ n = 1 }") + block("tags = try(local.v.own.tags, var.v)", "aws_vpc.a") + variable("default = {}")
    entry = drifted({}, {"A": "1", "B": "2"}, "aws_vpc.a", "tags")
    text = patched(review(tmp_path, plan(entry), files), *(adopt("aws_vpc.a", f'tags["{key}"]') for key in "AB"))
    assert text["main.tf"] == files.replace("n = 1", 'n = 1, own = { tags = { A = "1", B = "2" } }')


def test_keys_leave_one_use_of_a_shared_map(tmp_path):
    files = local('{ A = "1", B = "2" }') + block("tags = local.v", "aws_vpc.a") + SHARED
    reviewed = review(tmp_path, plan(drifted({"A": "1", "B": "2"}, {}, "aws_vpc.a", "tags")), files)
    text = patched(reviewed, *(adopt("aws_vpc.a", f'tags["{key}"]') for key in "AB"))["main.tf"]
    assert text == files.replace("tags = local.v", "tags = " + WITHOUT % '"A", "B"')


def test_a_key_that_is_gone_everywhere_leaves_the_shared_map(tmp_path):
    names = "aws_vpc.a", "aws_vpc.b"
    files = local('{ A = "1", B = "2" }') + "".join(block("tags = local.v", name) for name in names)
    rows = (drifted({"A": "1", "B": "2"}, {"B": "2"}, name, "tags") for name in names)
    text = patched(review(tmp_path, plan(*rows), files), adopt(names[0], 'tags["A"]'))["main.tf"]
    assert text == files.replace('A = "1", ', "")


def test_a_later_key_joins_those_that_are_left_out(tmp_path):
    files = local('{ A = "1", B = "2" }') + block("tags = " + WITHOUT % '"A"', "aws_vpc.a") + SHARED
    reviewed = review(tmp_path, plan(drifted({"B": "2"}, {}, "aws_vpc.a", "tags")), files)
    assert patched(reviewed, adopt("aws_vpc.a", 'tags["B"]'))["main.tf"] == files.replace('["A"]', '["A", "B"]')


def test_what_an_edit_cannot_reach_is_evaluated_once(tmp_path, monkeypatch):
    evaluated, evaluate = [], Evaluator._local
    monkeypatch.setattr(
        Evaluator, "_local", lambda self, name, scope: evaluated.append(name) or evaluate(self, name, scope)
    )
    files = source("local.v", "locals {\n  v   = [3, local.far][0]\n  far = length([1, 2])\n}\n" + SHARED)
    reviewed = review(tmp_path, plan(drifted(3, 5)), files)
    evaluated.clear()
    assert "x = 5" in patched(reviewed, adopt())["main.tf"]
    assert evaluated.count("far") == 1 < evaluated.count("v")


def test_a_reference_in_a_document_stays_one(tmp_path):
    def reviewed(code, old, new):
        entries = drifted(document(r=old), document(r=new)), resource(B, {"id": "b-1"})
        return review(tmp_path, plan(*entries), source(f"jsonencode({{ r = {code} }})", block("", B)))

    assert f"r = {B}.id }}" in patched(reviewed(f"[{B}.id]", ["b-1"], "b-1"), adopt())["main.tf"]
    assert f"r = [{B}.id] }}" in patched(reviewed(f"{B}.id", "b-1", ["b-1"]), adopt())["main.tf"]
    moved = reviewed(f'[{B}.id, "p", "q"]', ["b-1", "p", "q"], ["p", "q", "b-1"])
    assert f"comes from {B}" in moved.offer(adopt()).reason


def test_an_ignored_argument_keeps_the_value_that_a_replacement_would_get(tmp_path):
    files = source("local.v", local(1) + block("x = local.v\n  lifecycle { ignore_changes = [x] }", B))
    reviewed = review(tmp_path, plan(drifted(1, 2), resource(B, {"x": 7})), files)
    assert patched(reviewed, adopt())["main.tf"] == files["main.tf"].replace("x = local.v\n}", "x = 2\n}")


def test_an_open_port_is_adopted_only_on_request_and_with_a_warning(tmp_path):
    group, rule = "aws_security_group.a", {"from_port": 22, "cidr_blocks": ["0.0.0.0/0"]}
    reviewed = review(tmp_path, plan(drifted([], [rule], group, "ingress")), block("", group))
    assert "makes permanent a change to network traffic" in reviewed.offer(adopt(group, "ingress")).warnings[0]
    assert reviewed.fix(reviewed.changes[0]) is None
    assert not reviewed.suggestions()


def test_it_is_the_fix_of_drift_and_not_of_a_foreign_tag(tmp_path):
    reviewed = review(tmp_path, plan(drifted(1, 2), foreign_tag("aws_vpc.a")), block("x = 1") + block("", "aws_vpc.a"))
    assert {row.address: reviewed.fix(row) for row in reviewed.changes} == {A: adopt(), "aws_vpc.a": None}
    assert not isinstance(reviewed.offer(adopt("aws_vpc.a", 'tags["Backup"]')), Refusal)


@pytest.mark.parametrize("change", [{"size": 2}, {"password": "hunter3-c4a9"}, {"token": "hunter3-c4a9"}])
@pytest.mark.parametrize("is_one_text", [False, True])
def test_a_secret_beside_the_change_stays_out_of_the_source(tmp_path, change, is_one_text):
    old = {"password": "hunter2-c4a9", "size": 1}
    expression = "jsonencode({ password = var.v, size = 1 })"
    if is_one_text:  # only the whole value could be written
        expression = 'format("{\\"password\\":\\"%s\\",\\"size\\":%d}", var.v, length("a"))'
    made = plan(drifted(document(**old), document(**old | change)), variables={"v": {"value": old["password"]}})
    reviewed = review(tmp_path, made, source(expression, variable()))
    answer = reviewed.offer(adopt())
    if "size" in change and not is_one_text:
        assert b"{ password = var.v, size = 2 }" in reviewed.patch([adopt()]).files[0].new
    else:
        assert isinstance(answer, Refusal)


@pytest.mark.parametrize(("added", "is_offered"), [("b.example", True), ("hunter2-c4a9.b", False)])
def test_a_list_gains_a_member_beside_a_secret(tmp_path, added, is_offered):
    row = drifted([{"hosts": ["a.hunter2-c4a9"]}], [{"hosts": ["a.hunter2-c4a9", added]}])
    files = source('[{ hosts = ["a.${var.v}"] }]', variable("sensitive = true"))
    answer = review(tmp_path, plan(row, variables={"v": {"value": "hunter2-c4a9"}}), files).offer(adopt())
    assert isinstance(answer, Refusal) != is_offered
