"""An edit is found, and placed, wherever behind the value it was made."""

import pytest

from tests.builders import resource
from tests.classify.sketches import block
from tests.evidence.repositories import Repository

ROW = resource("acme_queue.this", {"size": "30"}, {"size": "90"})
VARIABLE = 'variable "n" {}\n'
PASSES_ON = 'variable "in" {}\noutput "out" {\nvalue = var.in\n}\n'


def sized(expression):
    return block("acme_queue", f"size = {expression}")


FROM_YAML = 'yamldecode(file("a.yaml")).q.size'
ROUTES = {
    "a literal": ({"main.tf": sized("@")}, "main.tf:2"),
    "a local": ({"main.tf": sized("local.a"), "l.tf": "locals {\na = local.b\nb = @\n}\n"}, "l.tf:3"),
    "a default": ({"main.tf": sized("var.n"), "v.tf": 'variable "n" {\ndefault = @\n}\n'}, "v.tf:2"),
    "an optional attribute": (
        {
            "main.tf": sized("var.n.a"),
            "v.tf": 'variable "n" {\ndefault = {}\ntype = object({\na = optional(number, @)\n})\n}\n',
        },
        "v.tf:4",
    ),
    "the last variable file": (
        {"main.tf": VARIABLE + sized("var.n"), "terraform.tfvars": "n = 1\n", "z.auto.tfvars": "\nn = @\n"},
        "z.auto.tfvars:2",
    ),
    "a JSON variable file": (
        {"main.tf": VARIABLE + sized("var.n.a"), "terraform.tfvars.json": '{"n": {\n"a": @}}'},
        "terraform.tfvars.json:2",
    ),
    "a module": (
        {"main.tf": 'module "m" {\nsource = "./m"\nin = @\n}\n' + sized("module.m.out"), "m/main.tf": PASSES_ON},
        "main.tf:3",
    ),
    "merge and lookup": ({"main.tf": sized('lookup(merge({ a = 1 }, {\na = @\n}), "a", 2)')}, "main.tf:3"),
    "a loop": ({"main.tf": sized("{ for r in [\n{ k = 1, v = @ },\n] : r.k => r.v }[1]")}, "main.tf:3"),
    "YAML": ({"main.tf": sized('yamldecode(file("d/a.yaml")).q.size'), "d/a.yaml": "q:\n  size: @\n"}, "d/a.yaml:2"),
    "a YAML merge": ({"main.tf": sized(FROM_YAML), "a.yaml": "d: &d\n  size: @\nq:\n  <<: *d\n"}, "a.yaml:2"),
    "below a merge": ({"main.tf": sized(FROM_YAML), "a.yaml": "d: &d {size: 1}\nq:\n  <<: *d\n  size: @"}, "a.yaml:4"),
    "above a merge": ({"main.tf": sized(FROM_YAML), "a.yaml": "d: &d {size: @}\nq:\n  size: 1\n  <<: *d"}, "a.yaml:1"),
    "a set of files": (
        {"main.tf": sized('[for f in fileset(".", "d/*.yaml") : yamldecode(file(f))][0].size'), "d/a.yaml": "size: @"},
        "d/a.yaml:1",
    ),
    "CSV": ({"main.tf": sized('csvdecode(file("a.csv"))[1].size'), "a.csv": "k,size\np,1\nq,@\n"}, "a.csv:3"),
    "JSON": ({"main.tf": sized('jsondecode(file("a.json")).size'), "a.json": '{\n"size": @}'}, "a.json:2"),
    "a template": ({"main.tf": sized('templatefile("t", {})'), "t": "@"}, "t:1"),
    "an override": ({"main.tf": sized(1), "override.tf": sized("@")}, "override.tf:2"),
    "JSON syntax": ({"main.tf.json": '{"resource": {"acme_queue": {"this": {\n"size": @}}}}'}, "main.tf.json:2"),
}


def filled(files, value):
    return {name: text.replace("@", str(value)) for name, text in files.items()}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("past", ["committed", "uncommitted", "untouched"])
def test_each_route(tmp_path, route, past):
    files, place = ROUTES[route]
    repository = Repository(tmp_path, filled(files, 90 if past == "untouched" else 30))
    repository.write(filled(files, 90))
    commit = None if past == "uncommitted" else repository.commit({}, "Raise it")
    review = repository.review(ROW)
    (row,) = review.changes
    assert str(review.set_at(row)) == place
    if past == "untouched":
        assert (row.verdict, row.cause) == ("unsure", "untouched")
        assert f"unchanged since 2024-03-02 ({repository.commits[0][:7]})" in row.why
    else:
        who = f"{commit[:7]} by team on 2024-03-02" if commit else "not committed"
        assert (row.verdict, row.commit and row.commit.subject) == ("real", commit and "Raise it")
        assert f"Edited at {place} ({who})" in row.why


def test_the_input_that_changed_is_named_inside_a_calculation(tmp_path):
    source = VARIABLE + sized('"${var.n * 30}"')
    repository = Repository(tmp_path, {"main.tf": source, "terraform.tfvars": "n = 1"}, {"terraform.tfvars": "n = 3"})
    assert "terraform.tfvars:1" in repository.row(ROW).why


def test_moving_and_respelling_the_source_is_no_edit(tmp_path):
    moved = {"main.tf": None, "other.tf": "locals {\n  a = 9 * 10\n}\n" + sized("local.a")}
    assert Repository(tmp_path, sized(90), moved).row(ROW).cause == "untouched"


def test_an_edit_in_another_resource_that_this_one_refers_to(tmp_path):
    pasts = (block("acme_plan", f"size = {n}") + sized("acme_plan.this.size") for n in (30, 90))
    repository = Repository(tmp_path, *pasts)
    row = repository.row(resource("acme_plan.this", {"size": "30"}, {"size": "90"}), ROW)
    assert (row.verdict, row.commit.id) == ("real", repository.commits[1])


def test_one_instance_of_a_module_and_a_dynamic_block(tmp_path):
    inner = 'variable "ports" {}\n' + block(
        "acme_wall", 'dynamic "rule" {\nfor_each = var.ports\ncontent {\nport = rule.value\n}\n}'
    )
    call = 'module "m" {\nsource = "./m"\nports = each.value\nfor_each = {\na = [1]\nb = [\n2,\n@,\n]\n}\n}\n'
    repository = Repository(tmp_path, filled({"main.tf": call, "m/main.tf": inner}, 3), call.replace("@", "4"))
    live, config = ({"rule": [{"port": 2, "open": True}, {"port": n, "open": True}]} for n in (3, 4))
    assert "Edited at main.tf:8" in repository.row(resource('module.m["b"].acme_wall.this', live, config)).why


@pytest.mark.parametrize("how", ["folder", "block", "taken out and put back", "link", "branch"])
def test_an_edit_is_followed_through_a_rename(tmp_path, how):
    padding = "".join(f"# Line {n} lets git see the rename.\n" for n in range(20))
    repository, root = Repository(tmp_path), "."
    if how == "folder":
        repository.commit({"a/main.tf": padding + sized(30)})
        repository.commit({"a/main.tf": None, "b/main.tf": padding + sized(90)})
        root = "b"
    elif how == "block":
        repository.commit(block("acme_queue", "size = 30", name="old"))
        repository.commit(sized(90))
    elif how == "link":
        repository.write({"old.txt": sized(30), "new.txt": sized(90)})
        for target in ("old.txt", "new.txt"):
            (repository.folder / "main.tf").unlink(missing_ok=True)
            (repository.folder / "main.tf").symlink_to(target)
            repository.commit({})
    elif how == "branch":
        repository.commit(sized(90))
        repository.git("checkout", "-qb", "side")
        repository.commit(sized(30))
        repository.commit(sized(90))
        repository.git("checkout", "-q", "main")
        repository.git("merge", "-q", "--no-ff", "-m", "Merge", "side")
    else:
        for source in (sized(30), "locals {}\n", sized(90)):
            repository.commit(source)
    assert repository.row(ROW, root=root).verdict == "real"


def test_a_create_and_a_destroy_name_their_commits(tmp_path):
    pasts = (block("acme_queue", f"for_each = toset({keys})") for keys in ('["a", "b"]', '["a"]', '["a",\n"c"]'))
    repository = Repository(tmp_path, *pasts)
    kept, gone, new = (f'acme_queue.this["{key}"]' for key in "abc")
    review = repository.review(resource(kept, {"id": 1}), resource(gone, {"id": 2}, None), resource(new, None, {}))
    assert [row.commit.id for row in review.changes] == repository.commits[1:]
    assert str(review.set_at(review.changes[1])) == "main.tf:3"


def test_a_named_variable_file_is_recognised_by_the_plans_values(tmp_path):
    files = {"main.tf": VARIABLE + sized("var.n"), "env/prod.tfvars": "n = @", "env/dev.tfvars": "n = 1"}
    repository = Repository(tmp_path, filled(files, 30), filled(files, 90))
    assert "Edited at env/prod.tfvars:1" in repository.row(ROW, variables={"n": {"value": 90}}).why


TEXTS = {
    "a heredoc": ({"main.tf": sized("<<-EOT\n  a\n  b=@\n  c\n  EOT")}, "a\nb=@\nc\n", "main.tf:4"),
    "a file": ({"main.tf": sized('file("t")'), "t": "a\nb\nc=@\n"}, "a\nb\nc=@\n", "t:3"),
    "a template": ({"main.tf": sized('templatefile("t", { v = 1 })'), "t": "a=${v}\nb=@\nc\n"}, "a=1\nb=@\nc\n", "t:2"),
    "YAML in a document": (
        {"main.tf": sized('jsonencode({ a = 1, b = yamldecode(file("a.yaml")).q })'), "a.yaml": "p: 1\nq: @\n"},
        '{"a":1,"b":@}',
        "a.yaml:2",
    ),
}


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("past", [30, 90])
def test_the_line_inside_a_long_text(tmp_path, text, past):
    files, value, place = TEXTS[text]
    repository = Repository(tmp_path, filled(files, past), filled(files, 90))
    review = repository.review(resource("acme_queue.this", *(filled({"size": value}, size) for size in (30, 90))))
    assert str(review.set_at(review.changes[0])) == place


COMMON = "locals {\ncommon = {\n@\n}\n}\n"
KEY_ROUTES = {
    "a merged local": ("merge(local.common, {})", {"l.tf": COMMON}, "l.tf:2"),
    "a loop": ("{ for k, v in local.common : k => lower(v) }", {"l.tf": COMMON}, "l.tf:2"),
    "one of two edited maps": (
        "merge(local.common, local.other)",
        {"l.tf": COMMON, "o.tf": 'locals {\nother = { Name = substr("a#", 0, 1) }\n}\n'},
        "l.tf:2",
    ),
    "a default": ("merge(var.common, {})", {"v.tf": 'variable "common" {\ndefault = {\n@\n}\n}\n'}, "v.tf:2"),
    "a data file": ('merge(yamldecode(file("t.yaml")), {})', {"t.yaml": "Name: a\n@\n"}, "t.yaml:2"),
}


@pytest.mark.parametrize(("expression", "files", "place"), KEY_ROUTES.values(), ids=KEY_ROUTES)
def test_a_deleted_key_is_placed_in_the_map_that_had_it(tmp_path, expression, files, place):
    def revision(entry):
        return {name: text.replace("@", entry).replace("#", str(len(entry))) for name, text in files.items()}

    main = block("aws_vpc", f'tags = merge({expression}, {{ Name = "a" }})')
    source = {"main.tf": main + main.replace('"this"', '"that"')}
    repository = Repository(tmp_path, source | revision('Team: "x"'), revision(""))
    sides = {"tags": {"Name": "a", "Team": "x"}}, {"tags": {"Name": "a"}}
    review = repository.review(resource("aws_vpc.this", *sides), resource("aws_vpc.that", *sides))
    assert [(str(review.set_at(row)), str(row.edit.place)) for row in review.changes] == [(place, place)] * 2
