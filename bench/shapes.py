"""One root module for each axis of growth, at any size: its plan, its drift, and its source in each commit."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from tfsift import Mark, Remedy

Values = dict[str, Any]
_PROVIDER = 'provider "aws" {\n  region = "us-east-1"\n\n  default_tags {\n    tags = { Env = "prod" }\n  }\n}\n'
_FOREIGN = {"BackupPlan": "daily"}
_REPLACE = ["delete", "create"]


@dataclass
class Shape:
    """The source is committed twice. Each `EDITED` in it reads `old` in the first commit, and `new` in the last."""

    files: dict[str, str]
    between: list[dict[str, str]] = field(default_factory=list)
    """The files that each commit between those two changes."""
    changes: list[Values] = field(default_factory=list)
    drift: list[Values] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.files["providers.tf"] = _PROVIDER

    def add(self, address: str, state: Values, live: Values, config: Values, **more: Any) -> None:
        *module, kind, name = address.split(".")
        name, _, key = name.partition("[")
        head = {"address": address, "mode": "managed", "type": kind, "name": name}
        head |= {"provider_name": "registry.terraform.io/hashicorp/aws"}
        head |= {"index": json.loads(key[:-1])} if key else {}
        head |= {"module_address": ".".join(module)} if module else {}
        state, live, config = ({"id": f"id-{len(self.changes)}"} | values for values in (state, live, config))
        change = {"actions": ["no-op" if live == config else "update"], "before": live, "after": config}
        self.changes.append(head | {"change": change | more})
        if state != live:
            self.drift.append(head | {"change": change | more | {"before": state, "after": live}})

    def add_tagged(self, address: str, name: str, foreign: dict[str, str] = _FOREIGN) -> None:
        """It has someone else's tag, an edited one, and an argument that the API rewrites and nobody has touched."""
        old, new = ({"Name": name, "Team": team} for team in ("old", "new"))
        stored = {"display_name": "Stored"}
        self.add(address, stored | _tags(old), stored | _tags(old | foreign), {"display_name": "Given"} | _tags(new))


def _tags(tags: dict[str, str]) -> Values:
    return {"tags": tags, "tags_all": tags | {"Env": "prod"}}


def _lines(template: str, numbers: Iterable[int]) -> str:
    return "".join(template.replace("NUMBER", str(number)) for number in numbers)


def _topic(name: str, head: str = "", own: str = '"NUMBER"', team: str = '"EDITED"') -> str:
    tags = f"  tags = {{\n    Name = {own}\n    Team = {team}\n  }}\n"
    return f'resource "aws_sns_topic" "{name}" {{\n{head}  display_name = "Given"\n\n{tags}}}\n\n'


def _blocks(size: int, files: dict[str, str], foreign: Callable[[int], dict[str, str]] = lambda _: _FOREIGN) -> Shape:
    shape = Shape(files)
    for number in range(size):
        shape.add_tagged(f"aws_sns_topic.r{number}", str(number), foreign(number))
    return shape


def resources(size: int) -> Shape:
    return _blocks(size, {"main.tf": _lines(_topic("rNUMBER"), range(size))})


def files(size: int) -> Shape:
    return _blocks(size, {f"r{number}.tf": _lines(_topic("rNUMBER"), [number]) for number in range(size)})


def foreign_keys(size: int) -> Shape:
    return _blocks(size, resources(size).files, lambda number: {f"scan-{number}": "clean"})


def marks(size: int) -> Shape:
    shape = resources(size)
    shape.marks = [Mark(Remedy.IGNORE_HERE, one["address"], 'tags["BackupPlan"]') for one in shape.changes]
    accepted = '[[accept]]\naddress = "aws_sns_topic.rNUMBER"\npath = "display_name"\n'
    accepted += 'cause = "untouched"\nreason = "Known"\n\n'
    shape.files[".tfsift.toml"] = _lines(accepted, range(size))
    return shape


def keyed_instances(size: int) -> Shape:
    table = _lines('    kNUMBER = { name = "NUMBER", team = "EDITED" }\n', range(size))
    own = 'contains(keys(local.topics), each.key) ? lookup(local.topics, each.key).name : "none"'
    team = "{ for key, topic in local.topics : key => topic.team }[each.key]"
    block = _topic("many", "  for_each = local.topics\n\n", own, team)
    shape = Shape({"main.tf": f"locals {{\n  topics = {{\n{table}  }}\n}}\n\n{block}"})
    for number in range(size):
        shape.add_tagged(f'aws_sns_topic.many["k{number}"]', str(number))
    return shape


def counted_instances(size: int) -> Shape:
    count, names = "  count = length(var.names)\n\n", _lines('    "NUMBER",\n', range(size))
    variable = f'variable "names" {{\n  type = list(string)\n  default = [\n{names}  ]\n}}\n\n'
    queues = f'resource "aws_sqs_queue" "many" {{\n{count}  name = element(var.names, count.index)\n}}\n\n'
    shape = Shape(
        {"main.tf": variable + queues + _topic("many", count, "element(aws_sqs_queue.many[*].name, count.index)")}
    )
    for number in range(size):
        shape.add(f"aws_sqs_queue.many[{number}]", *[{"name": str(number)}] * 3)
        shape.add_tagged(f"aws_sns_topic.many[{number}]", str(number))
    return shape


def modules(size: int) -> Shape:
    """Calls of one local module, each of which calls a downloaded one."""
    variables = 'variable "name" {}\n\nvariable "team" {}\n\n'
    call = 'module "mNUMBER" {\n  source = "./service"\n  name   = "NUMBER"\n  team   = "EDITED"\n}\n\n'
    inputs = "  name    = var.name\n  team    = var.team\n"
    inner = f'module "inner" {{\n  source  = "acme/topic/aws"\n  version = "1.0.0"\n{inputs}}}\n'
    topic = variables + _topic("this", own="var.name", team="var.team")
    folder = ".terraform/modules/inner"
    manifest = [{"Key": f"m{number}.inner", "Dir": folder, "Version": "1.0.0"} for number in range(size)]
    shape = Shape({"main.tf": _lines(call, range(size)), "service/main.tf": topic + inner, f"{folder}/main.tf": topic})
    shape.files[".terraform/modules/modules.json"] = json.dumps({"Modules": manifest})
    for number in range(size):
        shape.add_tagged(f"module.m{number}.aws_sns_topic.this", str(number))
        shape.add_tagged(f"module.m{number}.module.inner.aws_sns_topic.this", str(number))
    return shape


def keys(size: int) -> Shape:
    table = _lines('    kNUMBER = "EDITED"\n', range(size))
    block = 'resource "aws_sns_topic" "one" {\n  tags = merge(local.tags, { Name = "one" })\n}\n'
    shape = Shape({"main.tf": f"locals {{\n  tags = {{\n{table}  }}\n}}\n\n{block}"})
    old, new = ({f"k{number}": text for number in range(size)} | {"Name": "one"} for text in ("old", "new"))
    foreign = {f"scan-{number}": "clean" for number in range(size)}
    shape.add("aws_sns_topic.one", _tags(old), _tags(old | foreign), _tags(new))
    return shape


def members(size: int) -> Shape:
    """Dynamic blocks, of which every other one is edited, and a tenth as many that someone else has added."""
    table = _lines('    NUMBER = "EDITED"\n', range(0, size, 2)) + _lines('    NUMBER = "kept"\n', range(1, size, 2))
    content = '      description = ingress.value\n      from_port   = ingress.key\n      protocol    = "tcp"\n'
    dynamic = f'  dynamic "ingress" {{\n    for_each = local.ports\n\n    content {{\n{content}    }}\n  }}\n'
    source = f'locals {{\n  ports = {{\n{table}  }}\n}}\n\nresource "aws_security_group" "one" {{\n{dynamic}}}\n'

    def rules(text: str, ports: range) -> list[Values]:
        rest = {"protocol": "tcp", "cidr_blocks": [], "self": False}
        return [{"description": "kept" if port % 2 else text, "from_port": port} | rest for port in ports]

    old, foreign = rules("old", range(size)), rules("theirs", range(size, size + size // 10))
    shape = Shape({"main.tf": source})
    shape.add("aws_security_group.one", *({"ingress": one} for one in (old, foreign + old, rules("new", range(size)))))
    return shape


def documents(size: int) -> Shape:
    """A policy and a script, with an edit in every other statement and in every other line."""
    script = _lines("echo NUMBER EDITED\nsleep 1\n", range(size))
    statements = _lines('{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "NUMBER/EDITED"},\n', range(size))
    policy = f'{{"Statement": [\n{statements}{{"Effect": "Deny", "Action": "*"}}]}}'
    blocks = (
        'resource "aws_instance" "one" {\n  user_data = file("start.sh")\n}\n\n'
        'resource "aws_iam_policy" "one" {\n  policy = file("policy.json")\n}\n'
    )
    shape = Shape({"main.tf": blocks, "start.sh": script, "policy.json": policy})
    for address, name, text in (("aws_instance.one", "user_data", script), ("aws_iam_policy.one", "policy", policy)):
        shape.add(address, *({name: text.replace("EDITED", word)} for word in ("old", "old", "new")))
    return shape


def secrets(size: int) -> Shape:
    """They start alike, as connection strings do."""
    value = "postgres://app${each.key}:password-${each.value}-${each.key}@db.internal:5432/app"
    table = _lines('    NUMBER = "EDITED"\n', range(size))
    arguments = f'  description = "postgres login ${{each.value}}"\n  value       = "{value}"\n'
    shape = Shape(
        {"main.tf": f'resource "aws_ssm_parameter" "many" {{\n  for_each = {{\n{table}  }}\n\n{arguments}}}\n'}
    )
    masks = {"before_sensitive": {"value": True}, "after_sensitive": {"value": True}}
    for number in range(size):
        own = value.replace("${each.key}", str(number))
        old, new = (
            {"description": f"postgres login {word}", "value": own.replace("${each.value}", word)}
            for word in ("old", "new")
        )
        shape.add(f'aws_ssm_parameter.many["{number}"]', old, old, new, **masks)
    return shape


def cascade(size: int) -> Shape:
    inputs = ['"EDITED"', *(f"terraform_data.r{number}.id" for number in range(size - 1))]
    blocks = (
        f'resource "terraform_data" "r{n}" {{\n  triggers_replace = {one}\n}}\n\n' for n, one in enumerate(inputs)
    )
    shape = Shape({"main.tf": "".join(blocks)})
    for number in range(size):
        old = {"triggers_replace": f"id-{number - 1}" if number else "old"}
        after, unknown = ({}, {"triggers_replace": True}) if number else ({"triggers_replace": "new"}, {})
        change = {"actions": _REPLACE, "after": after, "after_unknown": unknown | {"id": True}}
        shape.add(f"terraform_data.r{number}", old, old, old, replace_paths=[["triggers_replace"]], **change)
    return shape


def _with_a_saved_tag(source: str) -> Shape:
    """200 resources have a tag that no revision sets and no drift shows, so each is followed to the first commit."""
    shape = Shape({"main.tf": source})
    own, saved = _tags({"App": "shop"}), _tags({"App": "shop", "Scanned": "yes"})
    for number in range(200):
        shape.add(f"aws_sqs_queue.q{number}", saved, saved, own)
    return shape


def busy_source(commits: int) -> Shape:
    """Each commit edits the file that holds the rows' blocks."""
    source = _lines('resource "aws_sqs_queue" "qNUMBER" {\n  tags = { App = "shop" }\n}\n\n', range(200))
    shape = _with_a_saved_tag(source)
    shape.between = [{"main.tf": f"{source}locals {{\n  release = {number}\n}}\n"} for number in range(commits - 2)]
    return shape


def busy_variable_file(commits: int) -> Shape:
    """A job bumps one variable, and every block takes its tags from another in that file."""
    source = _lines('resource "aws_sqs_queue" "qNUMBER" {\n  tags = var.tags\n}\n\n', range(200))
    shape = _with_a_saved_tag(source + 'variable "image" {}\nvariable "tags" {}\n')
    values = 'image = "v%d"\ntags  = { App = "shop" }\n'
    shape.files["terraform.tfvars"] = values % 0
    shape.between = [{"terraform.tfvars": values % (number + 1)} for number in range(commits - 2)]
    return shape


AXES: dict[str, tuple[Callable[[int], Shape], int]] = {
    "resources": (resources, 200),
    "instances of one `for_each`": (keyed_instances, 200),
    "instances of one `count`": (counted_instances, 200),
    "calls of a module": (modules, 100),
    "files": (files, 200),
    "keys of one map": (keys, 200),
    "members of one set": (members, 500),
    "lines of a document and a script": (documents, 1_000),
    "secrets": (secrets, 200),
    "distinct foreign keys": (foreign_keys, 200),
    "hops of a cascade": (cascade, 200),
    "marks and acceptances": (marks, 200),
}
"""Each with its smaller size."""
