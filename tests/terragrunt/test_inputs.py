"""A value is followed through a unit's inputs, whichever way they take."""

import pytest

from tests.builders import resource
from tests.evidence.repositories import Repository
from tests.terragrunt.units import APP, DRIFTED, EDITED, FILES, INCLUDE, MODULE, SOURCE, edits, given
from tfsift import Mark, Remedy

UNIT = INCLUDE + SOURCE
ENV = 'read_terragrunt_config(find_in_parent_folders("env.hcl"))'
DEPENDENCY = 'dependency "d" {\nconfig_path = "../db"\nmock_outputs = { n = 90 }\n}\n'


def include(label, path, more=""):
    return f'include "{label}" {{\npath = "{path}"\n{more}\n}}\n'


ROUTES = {
    "an input": ({APP: UNIT + "inputs = {\n  n = @\n}\n"}, f"{APP}:8"),
    "a local": ({APP: UNIT + "locals {\n  a = @\n}\ninputs = { n = local.a }\n"}, f"{APP}:8"),
    "an include": ({APP: UNIT, "root.hcl": "inputs = {\n  n = @\n}\n"}, "root.hcl:2"),
    "over an include": ({APP: UNIT + "inputs = { n = @ }\n", "root.hcl": "inputs = { n = 5 }\n"}, f"{APP}:7"),
    "a parent terragrunt.hcl": (
        {APP: "include {\npath = find_in_parent_folders()\n}\n" + SOURCE, "terragrunt.hcl": "inputs = { n = @ }\n"},
        "terragrunt.hcl:1",
    ),
    "the later include, which has the source": (
        {
            APP: INCLUDE + include("common", "${get_repo_root()}/common.hcl"),
            "root.hcl": "inputs = { n = 5 }\n",
            "common.hcl": 'inputs = { n = @ }\nterraform {\nsource = "${get_parent_terragrunt_dir()}/modules/queue"\n}',
        },
        "common.hcl:1",
    ),
    "an include beside the root file": (
        {
            APP: UNIT + include("common", '${dirname(find_in_parent_folders("root.hcl"))}/common.hcl'),
            "common.hcl": "inputs = { n = @ }\n",
        },
        "common.hcl:1",
    ),
    "an exposed include": (
        {
            APP: include("root", "../../root.hcl", "expose = true") + SOURCE + "inputs = { n = include.root.locals.a }",
            "root.hcl": "locals {\n  a = @\n}\n",
        },
        "root.hcl:2",
    ),
    "no merge": (
        {
            APP: include("root", "../../root.hcl", 'merge_strategy = "no_merge"') + SOURCE,
            "root.hcl": "inputs = { n = 5 }\n",
            "modules/queue/main.tf": MODULE.replace("= 1", "= @"),
        },
        "modules/queue/main.tf:2",
    ),
    "env.hcl": (
        {APP: UNIT, "root.hcl": f"inputs = merge({ENV}.locals, {{}})\n", "live/env.hcl": "locals {\n  n = @\n}\n"},
        "live/env.hcl:2",
    ),
    "YAML": (
        {
            APP: UNIT + 'inputs = yamldecode(file(find_in_parent_folders("v.yaml")))',
            "live/v.yaml": 'a: 1\n"n": @\n',
        },
        "live/v.yaml:2",
    ),
    "a variable file of the unit": (
        {APP: UNIT + "inputs = { n = 5 }", "live/app/terraform.tfvars": "n = @\n"},
        "live/app/terraform.tfvars:1",
    ),
    "extra_arguments": (
        {
            APP: UNIT + "inputs = { n = 5 }",
            "root.hcl": 'terraform {\nextra_arguments "v" {\ncommands = get_terraform_commands_that_need_vars()\n'
            'optional_var_files = ["${get_terragrunt_dir()}/../e.tfvars", "missing.tfvars"]\n}\n}\n',
            "live/e.tfvars": "n = @\n",
        },
        "live/e.tfvars:1",
    ),
    "no source": ({APP: INCLUDE + "inputs = { n = @ }\n", "live/app/main.tf": MODULE}, f"{APP}:4"),
    "a file that replaces the module's": (
        {APP: UNIT, "live/app/main.tf": MODULE.replace("var.n", "@")},
        "live/app/main.tf:6",
    ),
}


def filled(files, value):
    return FILES | {name: text.replace("@", str(value)) for name, text in files.items()}


@pytest.mark.parametrize("route", ROUTES)
def test_an_edit_is_placed_and_dated(tmp_path, route):
    files, place = ROUTES[route]
    repository = Repository(tmp_path, filled(files, 30), filled(files, 90), {"notes": "later"})
    (row,) = (review := repository.review(EDITED, **given(n="90"))).changes
    assert (row.verdict, str(review.set_at(row)), row.commit.id) == ("real", place, repository.commits[1])


@pytest.mark.parametrize("route", ROUTES)
def test_the_live_value_is_adopted_where_it_is_set(tmp_path, route):
    files, place = ROUTES[route]
    repository = Repository(tmp_path, filled(files, 90))
    patch = repository.review(DRIFTED, **given(n="90")).patch([Mark(Remedy.ADOPT, "acme_queue.this", "size")])
    ((name, text),) = edits(repository, patch).items()
    if route == "no merge":  # other units may rely on the module's default
        assert (name, text.removeprefix(files[APP]).split()) == (APP, ["inputs", "=", "{", "n", "=", '"30"', "}"])
    else:
        assert (name, text.replace('"30"', "30")) == (place.partition(":")[0], filled(files, 30)[name])


def test_a_value_that_other_units_share_gets_an_exception(tmp_path):
    files = {
        APP: UNIT + "\ninputs = {\n  a = 1\n}\n",
        "live/db/terragrunt.hcl": UNIT,
        "root.hcl": "inputs = { n = 90 }\n",
    }
    repository = Repository(tmp_path, FILES | files)
    patch = repository.review(DRIFTED, **given(n="90")).patch([Mark(Remedy.ADOPT, "acme_queue.this", "size")])
    assert edits(repository, patch) == {APP: UNIT + "\ninputs = {\n  a = 1\n  n = 30\n}\n"}


@pytest.mark.parametrize(
    ("strategy", "own", "added"),
    [
        ("no_merge", "inputs = { n = include.root.inputs.n }", ["n = merge(include.root.inputs.n, { a = 30 })"]),
        ("deep", "", ["inputs = { n = { a = 30 } }"]),
        ("shallow", "", ["inputs = { n = merge(include.root.inputs.n, { a = 30 }) }", "expose = true"]),
    ],
)
def test_a_map_that_other_units_share_gets_one_entry_on_top(tmp_path, strategy, own, added):
    unit = include("root", "../../root.hcl", f'merge_strategy = "{strategy}"') + SOURCE
    files = {APP: unit + own, "live/db/terragrunt.hcl": unit, "root.hcl": "inputs = { n = { a = 90, b = 2 } }\n"}
    module = MODULE.replace("default = 1", "type = map(number)").replace("var.n", "var.n.a")
    repository = Repository(tmp_path, FILES | files | {"modules/queue/main.tf": module})
    review = repository.review(DRIFTED, **given(n={"a": 90, "b": 2}))
    ((name, text),) = edits(repository, review.patch([Mark(Remedy.ADOPT, "acme_queue.this", "size")])).items()
    assert name == APP
    assert [one for one in added if one not in " ".join(text.replace('"30"', "30").split())] == []


@pytest.mark.parametrize("included", ["", 'inputs = { n = { A = "1" } }'])
def test_two_keys_share_one_new_input(tmp_path, included):
    module = 'variable "n" {\n  type = map(string)\n  default = { A = "1" }\n}\n'
    files = {APP: UNIT, "live/db/terragrunt.hcl": UNIT, "root.hcl": included}
    files["modules/queue/main.tf"] = module + 'resource "aws_vpc" "a" {\n  tags = var.n\n}\n'
    old = {"tags": {"A": "1"}}
    row = resource("aws_vpc.a", {"tags": {"A": "x", "B": "y"}}, old, state=old)
    repository = Repository(tmp_path, FILES | files)
    marks = [Mark(Remedy.ADOPT, "aws_vpc.a", f'tags["{key}"]') for key in "AB"]
    ((name, text),) = edits(repository, repository.review(row, **given(n={"A": "1"})).patch(marks)).items()
    assert (name, text.count('A = "x"'), text.count('B = "y"'), text.count(" n = ")) == (APP, 1, 1, 1)


def test_a_local_that_also_names_the_state_stays(tmp_path):
    unit = UNIT + 'locals {\n  a = 90\n}\nremote_state {\n  config = { key = "${local.a}/state" }\n}\n'
    repository = Repository(tmp_path, FILES | {APP: unit + "inputs = { n = local.a }\n"})
    patch = repository.review(DRIFTED, **given(n="90")).patch([Mark(Remedy.ADOPT, "acme_queue.this", "size")])
    assert edits(repository, patch)[APP].replace('"30"', "30") == unit + "inputs = { n = 30 }\n"


def test_a_deep_merge_keeps_the_site_of_each_key(tmp_path):
    files = {
        APP: include("root", "../../root.hcl", 'merge_strategy = "deep"') + SOURCE + "inputs = { n = { b = 2 } }",
        "root.hcl": "inputs = { n = {\na = @\n} }\n",
        "modules/queue/main.tf": MODULE.replace("default = 1", "type = map(number)").replace("var.n", "var.n.a"),
    }
    repository = Repository(tmp_path, filled(files, 30), filled(files, 90))
    (row,) = (review := repository.review(EDITED, **given(n={"a": 90, "b": 2}))).changes
    assert (str(review.set_at(row)), row.commit.id) == ("root.hcl:2", repository.commits[1])


def test_a_new_file_that_hides_one_further_up_is_an_edit(tmp_path):
    files = {APP: UNIT + f"inputs = {ENV}.locals\n", "env.hcl": "locals {\nn = 30\n}\n"}
    repository = Repository(tmp_path, FILES | files, {"live/env.hcl": "locals {\nn = 90\n}\n"})
    assert repository.row(EDITED, **given(n="90")).commit.id == repository.commits[1]


def test_an_input_that_never_changed_is_no_edit(tmp_path):
    unit = UNIT + DEPENDENCY + "inputs = { n = 90, other = [dependency.d.outputs.n, @] }\n"
    repository = Repository(tmp_path, filled({APP: unit}, 1), filled({APP: unit}, 2))
    row = repository.row(EDITED, **given(n="90"))
    assert row.cause == "untouched"


@pytest.mark.parametrize(
    "expression",
    ["dependency.d.outputs.n", 'get_env("N", "90")', 'run_cmd("false")', "new_function()", "feature.f.value"],
)
def test_what_only_a_run_can_tell_is_no_noise_and_is_adopted_only_on_request(tmp_path, expression):
    repository = Repository(tmp_path, FILES | {APP: f"{UNIT}{DEPENDENCY}inputs = {{ n = {expression} }}\n"}, {"a": ""})
    row = repository.row(EDITED, **given(n="90"))
    assert (row.verdict != "noise", row.commit) == (True, None)
    reviewed = repository.review(DRIFTED, **given(n="90"))
    patch = reviewed.patch([Mark(Remedy.ADOPT, "acme_queue.this", "size")])
    assert (reviewed.fix(reviewed.changes[0]), "cuts the link" in patch.offers[0].warnings[0]) == (None, True)
    if expression.startswith("dependency"):
        assert [(file.name, expression.encode() in file.new) for file in patch.files] == [(APP, False)]


@pytest.mark.parametrize(("planned", "is_mock"), [("90", True), ("7", False)])
def test_a_plan_from_mock_outputs_says_so(tmp_path, planned, is_mock):
    repository = Repository(tmp_path, FILES | {APP: UNIT + DEPENDENCY + "inputs = { n = dependency.d.outputs.n }\n"})
    notices = repository.review(EDITED, **given(n=planned)).notices
    assert any("mock_outputs for live/db give var.n" in notice for notice in notices) == is_mock


def test_a_broken_unit_costs_the_evidence_and_not_the_review(tmp_path):
    repository = Repository(tmp_path, FILES | {APP: UNIT, "root.hcl": "inputs = {\n"})
    review = repository.review(EDITED, **given(n="90"))
    assert [row.verdict for row in review.changes] != ["noise"]
    assert any("root.hcl:1" in notice for notice in review.notices)


def test_an_edit_of_a_default_shows_behind_inputs_that_are_not_known(tmp_path):
    files = {
        APP: UNIT + DEPENDENCY + "inputs = dependency.d.outputs\n",
        "modules/queue/main.tf": MODULE.replace("1", "@"),
    }
    repository = Repository(tmp_path, filled(files, 30), filled(files, 90))
    assert repository.row(EDITED, **given(n="90")).commit.id == repository.commits[1]
