"""An edit is one group, at its own line, whatever lies between it and the resources."""

import pytest

from tests.builders import resource
from tests.evidence.repositories import Repository
from tests.overview.test_groups import changed, groups_of, thing
from tfsift.evidence.line_changes import LineChanges
from tfsift_tui.reports.outline import blocks

MODULE = 'variable "n" {\ndefault = 1\n}\n' + thing("a", "size = var.n")
TEAMS = 'locals {\nteams = yamldecode(file("teams.yaml"))\n'
TEAMS += "users = flatten([for name, team in local.teams : [for user in team.users : { user = user }]])\n}\n"
PER_USER = "for_each = { for one in local.users : one.user => one }"


def summary(repository, *rows, **more):
    groups = groups_of(repository.review(*rows, **more))
    return [(group.title, str(group.place), group.commit and group.commit.id, len(group.rows)) for group in groups]


def instance(name, key, is_new):
    return resource(f'example_thing.{name}["{key}"]', *((None, {"id": key}) if is_new else ({"id": key}, None)))


def kept(name, key):
    return resource(f'example_thing.{name}["{key}"]', {"id": key})


@pytest.mark.parametrize(
    ("source", "expression", "file", "old", "new", "title", "line"),
    [
        ('variable "n" {\ndefault = 1\n}\n', "var.n", "terraform.tfvars", "n = 2\n", "\n", "Remove n from {}", 1),
        (
            'variable "q" {\ntype = object({ n = optional(number, 1) })\n}\n',
            "var.q.n",
            "terraform.tfvars",
            "\nq = {\nn = 2\n}\n",
            "\nq = {\n}\n",
            "Remove q.n",
            2,
        ),
        (
            "",
            'lookup(local.q, "n", 1)',
            "l.tf",
            "locals {\nq = { n = 2, m = 3 }\n}\n",
            "locals {\nq = { m = 3 }\n}\n",
            "Remove local.q.n",
            2,
        ),
        (
            "",
            'try(yamldecode(file("q.yaml")).k, 1)',
            "q.yaml",
            "a: 0\nk: 2\nz: 0\n",
            "a: 0\nz: 0\n",
            "{}, for size of 2 resources: 2 → 1",
            2,
        ),
    ],
)
def test_a_value_that_falls_back_to_a_default(tmp_path, source, expression, file, old, new, title, line):
    main = source + thing("a", f"size = {expression}") + thing("b", f"size = {expression}")
    repository = Repository(tmp_path, {"main.tf": main, file: old}, {file: new})
    found = summary(repository, changed("a", "size", 2, 1), changed("b", "size", 2, 1))
    assert found == [(title.format(file), f"{file}:{line}", repository.commits[1], 2)]


def test_a_later_edit_of_the_module_call_is_not_taken_for_the_edit(tmp_path):
    def source(name, more):
        return f'locals {{\nx = 2\ny = 3\nn = local.{name}\n}}\nmodule "m" {{\nsource = "./m"\nn = local.n\n{more}}}\n'

    first = {"main.tf": source("x", "other = 1\n"), "m/main.tf": MODULE}
    repository = Repository(tmp_path, first, source("y", "other = 1\n"), source("y", ""))
    ((title, _, commit, _),) = summary(repository, resource("module.m.example_thing.a", {"size": 2}, {"size": 3}))
    assert (title, commit) == ("size of module.m.example_thing.a: 2 → 3", repository.commits[1])


@pytest.mark.parametrize("is_added", [True, False])
@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ('[for id in local.ids : "x-${id}"]', (["x-a"], ["x-a", "x-b"])),
        ("[for id in local.ids : { id = id }]", ([{"id": "a"}], [{"id": "a"}, {"id": "b"}])),
        ('templatefile("t", { ids = local.ids })', ("a;", "a;b;")),
    ],
)
def test_an_item_of_a_list_behind_a_loop(tmp_path, expression, values, is_added):
    order = 1 if is_added else -1
    old, new = ({"l.tf": f"locals {{\nids = {ids}\n}}\n"} for ids in ('["a"]', '["a", "b"]')[::order])
    source = {"main.tf": thing("a", f"ids = {expression}"), "t": "%{ for id in ids }${id};%{ endfor }"}
    repository = Repository(tmp_path, source | old, new)
    title = 'Add "b" to local.ids' if is_added else 'Drop "b" from local.ids'
    assert summary(repository, changed("a", "ids", *values[::order])) == [(title, "l.tf:2", repository.commits[1], 1)]


@pytest.mark.parametrize("is_added", [True, False])
def test_a_team_in_a_data_file_with_all_that_it_makes(tmp_path, is_added):
    source = TEAMS + thing("team", "for_each = local.teams") + thing("user", PER_USER)
    dev = "dev:\n  users:\n    - ann\n"
    old, new = (dev, "qa:\n  users:\n    - bob\n    - cat\n" + dev)[:: 1 if is_added else -1]
    repository = Repository(tmp_path, {"main.tf": source, "teams.yaml": old}, {"teams.yaml": new})
    rows = [instance(*names, is_added) for names in (("team", "qa"), ("user", "bob"), ("user", "cat"))]
    found = summary(repository, kept("team", "dev"), kept("user", "ann"), *rows)
    assert found == [("Edit teams.yaml, for 3 resources", "teams.yaml:1", repository.commits[1], 3)]


def test_a_deleted_data_file(tmp_path):
    each = 'for_each = { for name in fileset("apps", "*") : name => file("apps/${name}") }'
    source = {"main.tf": thing("a", each) + thing("b", each), "apps/x": "1", "apps/y": "2"}
    repository = Repository(tmp_path, source, {"apps/y": None})
    rows = kept("a", "x"), kept("b", "x"), instance("a", "y", False), instance("b", "y", False)
    assert [title for title, *_ in summary(repository, *rows)] == [
        'Remove example_thing.a["y"] and 1 more with that key'
    ]


def test_each_commit_names_only_the_item_that_it_added(tmp_path):
    sources = (thing("a", f"for_each = toset([{keys}])") for keys in ('"x"', '"x", "y"', '"x", "y", "z"'))
    found = summary(Repository(tmp_path, *sources), kept("a", "x"), instance("a", "y", True), instance("a", "z", True))
    assert [title for title, *_ in found] == [f'Add "{key}" to for_each of example_thing.a' for key in "yz"]


@pytest.mark.parametrize("common", ['{ @ = "x" }', 'merge({ @ = "x" }, {})'])
def test_a_renamed_key(tmp_path, common):
    title = "Replace Team with Squad in local.common"
    source = f'locals {{\ncommon = {common}\n}}\nresource "aws_vpc" "a" {{\ntags = merge(local.common, {{}})\n}}\n'
    repository = Repository(tmp_path, source.replace("@", "Team"), source.replace("@", "Squad"))
    row = resource("aws_vpc.a", {"tags": {"Team": "x"}}, {"tags": {"Squad": "x"}})
    assert summary(repository, row) == [(title, "main.tf:2", repository.commits[1], 2)]


@pytest.mark.parametrize(
    ("old", "new", "values", "title"),
    [
        ("merge({ k = 1 }, local.m)", "merge({ k = 2 }, local.m)", ({"k": 1}, {"k": 2}), "local.v.k: 1 → 2"),
        ("merge(local.m, merge({ k = 1 }))", "merge(local.m, merge({}))", ({"k": 1}, {}), "Drop k from local.v"),
        ("{}", "merge(local.m, { k = 2 })", ({}, {"k": 2}), "Set local.v.k to 2"),
        ("merge({ k = 0 }, { k = 1 })", "merge({ k = 0 }, { k = 2 })", ({"k": 1}, {"k": 2}), "Edit local.v.k"),
        ('concat(["a"], local.l)', 'concat(["a", "b"], local.l)', (["a"], ["a", "b"]), 'Add "b" to local.v'),
        ('concat(["a"], local.z)', 'concat(["a", "b"], local.l)', (["a", "z"], ["a", "b"]), "Edit local.v"),
    ],
)
def test_an_edit_inside_merge_or_concat(tmp_path, old, new, values, title):
    source = 'locals {\nm = {}\nl = []\nz = ["z"]\nv = @\n}\n' + thing("a", "v = local.v")
    repository = Repository(tmp_path, source.replace("@", old), source.replace("@", new))
    assert summary(repository, changed("a", "v", *values)) == [(title, "main.tf:5", repository.commits[1], 1)]


SIZED = 'for_each = yamldecode(file("q.yaml"))\nsize = try(each.value.size, 1)'


def sized(*sizes):
    entries = (
        f"{key}:\n  id: {key}\n" + (f"  size: {size}\n" if size > 1 else "")
        for key, size in zip("pq", sizes, strict=False)
    )
    return {"main.tf": thing("a", SIZED), "q.yaml": "".join(entries) + "z:\n  id: z\n"}


@pytest.mark.parametrize(
    ("history", "titles"),
    [
        ([(2, 3), (1, 1)], ["Remove size from several entries of q.yaml"]),
        ([(1, 1), (4, 4)], ["Set size in several entries of q.yaml"]),
        ([(2, 3), (4, 4)], ["Set size in several entries of q.yaml"]),
        ([(2, 3), (4, 5)], None),
        ([(2, 3), (1, 5)], None),
        ([(2, 3), (1, 3), (1, 1)], None),
    ],
)
def test_the_same_edit_of_several_entries_in_one_commit(tmp_path, history, titles):
    repository = Repository(tmp_path, *(sized(*sizes) for sizes in history))
    sizes = list(zip("pq", history[0], history[-1], strict=True))
    rows = [resource(f'example_thing.a["{key}"]', {"size": old}, {"size": new}) for key, old, new in sizes]
    apart = [f'q.yaml, for size of example_thing.a["{key}"]: {old} → {new}' for key, old, new in sizes]
    assert [title for title, *_ in summary(repository, *rows)] == (titles or apart)


def test_entries_that_go_whole_are_not_taken_for_their_keys(tmp_path):
    source = thing("a", 'for_each = { for one in yamldecode(file("q.yaml")) : one.id => one.size }')
    old, new = ("".join(f"- id: {key}\n  size: {ord(key)}\n" for key in keys) for keys in ("xwz", "w"))
    repository = Repository(tmp_path, {"main.tf": source, "q.yaml": old}, {"q.yaml": new})
    found = summary(repository, kept("a", "w"), instance("a", "x", False), instance("a", "z", False))
    assert [title for title, *_ in found] == [f'Edit q.yaml, for example_thing.a["{key}"]' for key in "xz"]


def test_a_new_block_in_a_module_that_is_called_twice(tmp_path):
    calls = "".join(f'module "{name}" {{\nsource = "./m"\n}}\n' for name in "pq")
    repository = Repository(tmp_path, {"main.tf": calls, "m/main.tf": MODULE}, {"m/more.tf": thing("b")})
    rows = [resource(f"module.{name}.example_thing.a", {"size": 1}) for name in "pq"]
    rows += [resource(f"module.{name}.example_thing.b", None, {}) for name in "pq"]
    assert [title for title, *_ in summary(repository, *rows)] == ["Add module.p.example_thing.b and 1 more block"]


def test_an_output_follows_the_instance_that_it_loses(tmp_path):
    output = 'output "ids" {\nvalue = [for one in example_thing.a : one.id]\n}\n'
    sources = (thing("a", f"for_each = toset([{keys}])") + output for keys in ('"x", "y"', '"x"'))
    outputs = {"ids": {"actions": ["update"], "before": ["x", "y"], "after": ["x"]}}
    found = summary(Repository(tmp_path, *sources), kept("a", "x"), instance("a", "y", False), output_changes=outputs)
    assert [(title, rows) for title, _, _, rows in found] == [('Drop "y" from for_each of example_thing.a', 2)]


def test_a_wide_edit_does_not_hide_that_an_object_was_deleted(tmp_path):
    things = thing("a", "size = local.n") + thing("b", "size = local.n")
    repository = Repository(tmp_path, *(f"locals {{\nn = {size}\n}}\n" + things for size in (1, 2)))
    vanished = resource("example_thing.b", None, {"size": 2}, state={"size": 1})
    found = summary(repository, changed("a", "size", 1, 2), vanished)
    assert [(title, commit) for title, _, commit, _ in found] == [
        ("local.n: 1 → 2", repository.commits[1]),
        ("example_thing.b no longer exists", None),
    ]


@pytest.mark.parametrize(
    ("source", "target", "fates"),
    [
        ("a b c", "z a b c", [(True, 2, 1), (True, 3, 2), (True, 4, 3)]),
        ("a b c d", "a d", [(True, 1, 1), (False, 2, 2), (False, 2, 2), (True, 2, 4)]),
        ("a b c", "x b y", [(False, 1, 1), (True, 2, 2), (False, 3, 3)]),
        ("a b", "a", [(True, 1, 1), (False, 1, 2)]),
        ("a b", "", [(False, 1, 1), (False, 1, 1)]),
    ],
)
def test_a_line_is_followed_to_another_revision(source, target, fates):
    changes = LineChanges(*("\n".join(text.split()).encode() for text in (source, target)))
    assert [changes.of(line + 1) for line in range(len(fates))] == fates


def test_no_line_is_named_where_too_many_differ_to_compare(tmp_path):
    source = thing("a", 'size = try(yamldecode(file("q.yaml")).k500, 1)')
    old, new = ("".join(f"{name}{index}: 2\n" for index in range(1001)) for name in "kj")
    repository = Repository(tmp_path, {"main.tf": source, "q.yaml": old}, {"q.yaml": new})
    found = summary(repository, changed("a", "size", 2, 1))
    assert found == [("size of example_thing.a: 2 → 1", "main.tf:2", repository.commits[1], 1)]


@pytest.mark.parametrize(("new", "notes"), [(1, ["Edited at q.yaml:3, q.yaml:5."]), (4, [])])
def test_a_report_names_the_lines_of_a_data_file_once(tmp_path, new, notes):
    repository = Repository(tmp_path, sized(2, 2), sized(new, new))
    rows = (resource(f'example_thing.a["{key}"]', {"size": 2}, {"size": new}) for key in "pq")
    (group,) = groups_of(repository.review(*rows))
    _, (_, *lines) = next(blocks(group))
    assert [line.text for line in lines] == notes
