"""An edit goes to the file that Terragrunt copies or generates from, and never to its cache."""

import pytest

from tests.builders import foreign_tag, globally, here, resource, write_files
from tests.evidence.repositories import Repository
from tests.terragrunt.units import APP, FILES, INCLUDE, SOURCE, edits, generate, given
from tfsift import Mark, Project, RefusedError, Remedy

TOPIC = 'resource "aws_sns_topic" "this" {\n  name = "a"\n}\n'
ROW, TAG = foreign_tag("aws_sns_topic.this"), ("aws_sns_topic.this", 'tags["Backup"]')
UNIT = FILES | {APP: INCLUDE + SOURCE, "modules/queue/main.tf": TOPIC}
LOCALS = 'locals {\n  region = "eu-west-1"\n  keys   = ["Old"]\n}\n'
PROVIDER = '    provider "aws" {\n      region = "${local.region}"\n@    }\n'
REMOTE = 'terraform {\n  source = "git::https://git.example.com/m.git//queue?ref=v1.0.0"\n}\n'
COPY = "live/app/.terragrunt-cache/a/b/queue"


def code(text):
    return [line for line in text.splitlines() if line.strip() and not line.strip().startswith("#")]


def patched(tmp_path, files, *marks, resources=(ROW,)):
    repository = Repository(tmp_path, UNIT | files)
    found = edits(repository, repository.review(*resources, **given()).patch(marks))
    return {name: text for name, text in found.items() if not name.endswith(".toml")}


def test_an_ignore_goes_to_the_module(tmp_path):
    assert patched(tmp_path, {}, here(*TAG)).keys() == {"modules/queue/main.tf"}


@pytest.mark.parametrize(
    "more",
    [
        "",
        '      allowed_account_ids = ["${get_aws_account_id()}"]\n',
        '      profile = "$${terraform.workspace}-${run_cmd("whoami")}"\n',
        "      default_tags {\n        tags = ${jsonencode({ Unit = path_relative_to_include() })}\n      }\n",
        '      %{ if local.region != "" ~}\n      max_retries = 3\n      %{ endif ~}\n',
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_ignore_tags_goes_into_the_generate_block(tmp_path, more, newline):
    root = LOCALS + generate(PROVIDER.replace("@", more))
    found = patched(tmp_path, {"root.hcl": root.replace("\n", newline)}, globally(*TAG))
    added = '      ignore_tags {\n        keys = [\n          "Backup",\n        ]\n      }\n'
    assert found.keys() == {"root.hcl"}
    assert code(found["root.hcl"]) == code(LOCALS + generate(PROVIDER.replace("@", more + added)))
    assert found["root.hcl"].count("\n") == found["root.hcl"].count(newline)


def test_an_interpolated_list_is_extended_from_outside(tmp_path):
    root = LOCALS + generate(PROVIDER.replace("@", "      ignore_tags {\n        keys = @\n      }\n"))
    found = patched(tmp_path, {"root.hcl": root.replace("@", "${jsonencode(local.keys)}")}, globally(*TAG))
    assert code(found["root.hcl"]) == code(
        root.replace("@", 'setunion(coalesce(${jsonencode(local.keys)}, []), ["Backup"])')
    )


def test_a_key_stays_text_in_both_languages(tmp_path):
    row, files = foreign_tag(TAG[0], "a${b}"), {"root.hcl": LOCALS + generate(PROVIDER.replace("@", ""))}
    repository = Repository(tmp_path, UNIT | files)
    review = repository.review(row, **given())
    repository.write(edits(repository, review.patch([globally(TAG[0], review.changes[0].path)])))
    (generated,) = Project(repository.folder / "live/app").configuration().generated.values()
    assert '"a$${b}",' in generated.contents.data


def test_a_template_file_takes_the_edit(tmp_path):
    contents = 'templatefile("p.tpl", { r = local.region })'
    root = LOCALS + f'generate "p" {{\npath = "p.tf"\ncontents = {contents}\n}}\n'
    found = patched(tmp_path, {"root.hcl": root, "p.tpl": 'provider "aws" {\n  region = "${r}"\n}\n'}, globally(*TAG))
    assert found.keys() == {"p.tpl"}
    assert code(found["p.tpl"])[1:3] == ['  region = "${r}"', "  ignore_tags {"]


def test_a_computed_provider_block_is_left_alone(tmp_path):
    root = 'generate "p" {\npath = "p.tf"\ncontents = format("provider %q {\\n}\\n", "aws")\n}\n'
    assert patched(tmp_path, {"root.hcl": root}, globally(*TAG)).keys() == {"modules/queue/main.tf"}


def test_a_move_goes_to_the_unit_under_a_name_that_the_module_lacks(tmp_path):
    values = {"name": "a"}
    rows = (
        resource("aws_sns_topic.old", values, None, actions=["delete"]),
        resource("aws_sns_topic.this", None, values, actions=["create"]),
    )
    mark = Mark(Remedy.MOVE, "aws_sns_topic.old", None, to="aws_sns_topic.this")
    assert patched(tmp_path, {"modules/queue/moved.tf": ""}, mark, resources=rows).keys() == {"live/app/unit_moved.tf"}


def remote(tmp_path, module):
    repository = Repository(tmp_path, UNIT | {APP: INCLUDE + REMOTE})
    write_files(repository.folder / COPY, module | {".terragrunt-module-manifest": ""})
    return repository


def test_a_remote_source_is_overridden_with_the_ignores_that_it_has(tmp_path):
    module = TOPIC.replace("}\n", "  lifecycle {\n    ignore_changes = [policy]\n  }\n}\n")
    repository = remote(tmp_path, {"main.tf": module})
    ((name, text),) = edits(repository, repository.review(ROW, **given()).patch([here(*TAG)])).items()
    assert name == "live/app/tfsift_override.tf"
    assert "".join(code(text)).split()[4:] == [
        "lifecycle",
        "{",
        "ignore_changes",
        "=",
        "[",
        "policy,",
        'tags["Backup"],',
        "]",
        "}}",
    ]


def test_a_module_inside_a_remote_source_is_refused(tmp_path):
    repository = remote(tmp_path, {"main.tf": 'module "m" {\n  source = "./m"\n}\n', "m/main.tf": TOPIC})
    review = repository.review(foreign_tag("module.m.aws_sns_topic.this"), **given())
    with pytest.raises(RefusedError, match=r"remote source(.|\n)*raise its version"):
        review.patch([here("module.m.aws_sns_topic.this", TAG[1])])
