"""Instances and values that come from data files."""

import pytest

from tests.builders import resource
from tests.classify.sketches import block
from tests.evidence.repositories import Repository
from tfsift.configuration.file_sets import matching_files
from tfsift.configuration.value import NotKnownError
from tfsift.workspace.disk import Disk

ENCRYPTED = "\0GITCRYPT\0abc"
FILES = 'fileset("q", "**/*.yaml")'
SPECS = f'{{ for f in {FILES} : trimsuffix(basename(f), ".yaml") => yamldecode(file("q/${{f}}")) }}'
KEPT = resource('acme_queue.this["a"]', {"size": "1"}, {"size": "1"}, actions=["no-op"])
NEW = resource('acme_queue.this["b"]', None, {"size": "2"}, actions=["create"])
RAISED = resource('acme_queue.this["a"]', {"size": "30"}, {"size": "90"})


def factory(specs=SPECS):
    return block("acme_queue", f"for_each = {specs}\nsize = each.value.size")


def explained(repository, *resources, **more):
    review = repository.review(*resources, **more)
    (row,) = review.changes
    return str(review.set_at(row)), row.commit and row.commit.subject


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.yaml", ".c.yaml a.yaml"),
        ("**/*.yaml", ".c.yaml a.yaml d/b.yaml d/e/.c.yaml"),
        ("**/**/.c.yaml", ".c.yaml d/e/.c.yaml"),
        ("d/**", "d/b.yaml d/e/.c.yaml d/f.yml"),
        ("*/*.{yaml,yml}", "d/b.yaml d/f.yml"),
        ("./d/[a-c].y?ml", "d/b.yaml"),
        ("d/[^b].*", "d/f.yml"),
        ("d**", ""),
        ("gone/**", ""),
    ],
)
def test_patterns(tmp_path, pattern, found):
    repository = Repository(tmp_path)
    repository.write(dict.fromkeys(["q/a.yaml", "q/.c.yaml", "q/d/b.yaml", "q/d/f.yml", "q/d/e/.c.yaml"], ""))
    assert matching_files(Disk(), repository.folder / "q", pattern, lambda _: None, Disk().real) == found.split()


@pytest.mark.parametrize("pattern", ["**/*", "../*", "[a", "{a", "a\\*"])
def test_a_linked_folder_and_a_doubtful_pattern_are_unknown(tmp_path, pattern):
    (tmp_path / "loop").symlink_to(tmp_path)
    with pytest.raises(NotKnownError):
        matching_files(Disk(), tmp_path, pattern, lambda _: None, Disk().real)


@pytest.mark.parametrize(
    "specs",
    [
        SPECS,
        '{ a = yamldecode(file(pathexpand("q/x/a.yaml"))) }',
        '{ a = yamldecode(file("${abspath(path.module)}/q/x/a.yaml")) }',
        '{ a = try(yamldecode(file(format("%s/a.yaml", try(abspath("q/x"), null)))), {}) }',
        '{ a = try(yamldecode(file("q/none.yaml")), yamldecode(file("q/x/a.yaml"))) }',
        '{ a = merge(yamldecode(file("q/x/a.yaml")), try(yamldecode(file(pathexpand(null))), {})) }',
        f"{{ for k, v in {SPECS} : k => v if try(v.enabled, true) }}",
        f'{{ for k, v in {{ for v in values({SPECS}) : v.name => v }} : k => v.name == "a" ? v : null }}',
    ],
)
def test_an_edit_is_found_beside_an_encrypted_file(tmp_path, specs):
    files = {"main.tf": factory(specs), "q/x/a.yaml": "name: a\nsize: 30\n", "q/secret.yaml": ENCRYPTED}
    repository = Repository(tmp_path, files)
    repository.commit({"q/x/a.yaml": "name: a\nsize: 90\n"}, "Raise it")
    assert explained(repository, RAISED) == ("q/x/a.yaml:2", "Raise it")


def test_a_path_from_the_home_folder_is_not_read(tmp_path):
    source = factory('{ a = try(yamldecode(file("~/a.yaml")), { size = 90 }) }')
    review = Repository(tmp_path, source).review(RAISED)
    assert "could not read" in " ".join(review.context.gaps)


@pytest.mark.parametrize("secret", [ENCRYPTED, '{\n\t"data": "ENC[AES256_GCM,data:a]",\n\t"sops": {}\n}'])
def test_an_encrypted_variable_file_costs_only_its_own_values(tmp_path, secret):
    source = 'variable "n" {\ndefault = @\n}\n' + block("acme_queue", 'for_each = toset(["a"])\nsize = var.n')
    repository = Repository(tmp_path, {"main.tf": source.replace("@", "30"), "secret.auto.tfvars": secret})
    repository.commit(source.replace("@", "90"), "Raise it")
    assert explained(repository, RAISED, variables={"n": {"value": 90}}) == ("main.tf:2", "Raise it")


@pytest.mark.parametrize("is_committed", [True, False])
def test_an_instance_goes_with_its_folder(tmp_path, is_committed):
    repository = Repository(tmp_path, {"main.tf": factory(), "q/a.yaml": "size: 1", "q/x/y/b.yaml": "size: 2"})
    repository.git("rm", "-rq", "q/x")
    if is_committed:
        repository.commit({}, "Drop b")
    row = repository.row(KEPT, resource(NEW["address"], {"size": "2"}, None, actions=["delete"]))
    assert (row.commit and row.commit.subject) == ("Drop b" if is_committed else None)


def test_a_new_instance_names_its_file_and_the_commit_that_added_it(tmp_path):
    repository = Repository(tmp_path, {"main.tf": factory(), "q/a.yaml": "size: 1"})
    repository.commit({"q/x/b.yaml": "# Why.\nsize: 2"}, "Add b")
    repository.commit({"q/x/b.yaml": "# Why not.\nsize: 2"})
    assert explained(repository, KEPT, NEW) == ("q/x/b.yaml:2", "Add b")


@pytest.mark.parametrize("others", [[KEPT], []])
@pytest.mark.parametrize("specs", ['yamldecode(file("q.yaml"))', 'no_such_function(file("plain.yaml"))'])
def test_a_new_instance_of_unknown_origin_names_no_commit(tmp_path, specs, others):
    repository = Repository(tmp_path, {"main.tf": factory(specs), "q.yaml": ENCRYPTED, "plain.yaml": "a: {}"})
    repository.commit({"q.yaml": ENCRYPTED + "d", "plain.yaml": "a: {}\nb: {}"}, "Add b")
    assert repository.row(*others, NEW).commit is None


def test_an_instance_that_a_variable_from_outside_adds_names_no_commit(tmp_path):
    repository = Repository(tmp_path, 'variable "all" {}\n' + factory("var.all"))
    given = {"all": {"value": {"a": {"size": 1}, "b": {"size": 2}}}}
    assert repository.row(KEPT, NEW, variables=given).commit is None


def test_a_new_entry_is_found_in_the_file_of_its_own_module_instance(tmp_path):
    inner = 'variable "names" {}\n' + block("acme_queue", "for_each = toset([for n in var.names : lower(n)])")
    files = {
        "main.tf": f'module "m" {{\nsource = "./m"\nfor_each = {SPECS}\nnames = each.value.names\n}}\n',
        "m/main.tf": inner,
        "q/one.yaml": "names:\n- b\n",
        "q/two.yaml": "names:\n- a\n- b\n",
    }
    kept, new = (row | {"address": f'module.m["two"].{row["address"]}'} for row in (KEPT, NEW))
    assert explained(Repository(tmp_path, files), kept, new)[0] == "q/two.yaml:3"
