"""Seeded expressions of every form that the evaluator knows, over values of every type."""

import json
import random
from inspect import Parameter, signature

from tfsift.configuration.functions import FUNCTIONS

FILES = {
    "data.yaml": "a: 1\nb: [x, '2', 2.5, true, ~, yes, 010, 1e3]\nc: &c {d: e}\nf: *c\ng: |\n  two\n  lines\n",
    "merged.yaml": "d: &d {a: 1, b: [Off, y]}\ne: &e {<<: *d, b: 3, c: ~}\nabove: {a: 9, <<: *d}\n"
    "twice:\n  <<: *d\n  '<<': *e\n  a: x\ninline: {<<: {a: NO}, on: nO}\n",
    "listed.yaml": "d: &d {a: 1}\ne: {<<: [*d, {a: 2}]}\n",
    "rows.csv": 'a,b\r\n\r\n1,"x,""y""\r\nz"\n é,\n"",2',
    "teams/all/red.txt": "",
    "data.json": '{"a": [1, 2.50, "${x}", null], "b": {"c": "<&>"}}',
    "text.tftpl": "%{ for k, v in m ~}\n  ${k} = ${v}\n%{ endfor ~}\n%{~ if n > 1 } many %{~ else ~} one %{ endif }\n",
}
VARIABLES = {
    "texts": ("list(string)", '["b", 1, true]'),
    "no_texts": ("list(string)", "[]"),
    "numbers": ("list(number)", '[3, "1", 2]'),
    "names": ("set(string)", '["b", "a", "b", "10", "9"]'),
    "ports": ("set(number)", "[443, 80, 8]"),
    "tags": ("map(string)", '{ b = 1, a = "x", n = null }'),
    "no_tags": ("map(string)", "{}"),
    "sizes": ("map(number)", "{ a = 1, b = 2 }"),
    "mixed": ("map(any)", '{ a = 1, b = "2" }'),
    "anything": ("any", '{ a = 1, b = ["c", 2] }'),
    "no_text": ("string", "null"),
    "no_list": ("list(string)", "null"),
    "flag": ("bool", '"true"'),
    "pair": ("tuple([string, number])", '[1, "2"]'),
    "spec": ("object({ a = string, b = optional(number, 5), c = optional(string) })", "{ a = 1 }"),
    "specs": (
        'map(object({ a = optional(string, "x"), b = optional(object({ c = optional(list(number), [1]) }), {}) }))',
        '{ a = {}, b = { a = null, b = { c = ["2"] } } }',
    ),
    "rules": ("list(object({ a = number, b = list(string) }))", '[{ a = 1, b = ["x"] }, { a = "2", b = [] }]'),
}
_TEXTS = [
    "",
    "a",
    "b",
    "Ab c",
    "1",
    "2.50",
    "true",
    " a,b ",
    "a-b_c",
    "é",
    "x\n",
    "10.0.0.0/16",
    "a/b.txt",
    "YQ==",
    "-3",
]
_TEXTS += [
    "%s-%d",
    "%v",
    "%03d%%",
    "/[a-b]+/",
    "/(a)(.)/",
    "$1x",
    "${2}",
    "(?P<n>a)",
    "[a-z]",
    ",",
    '{"a":[1]}',
    "a: 1",
]
_LEAVES = {
    "text": [*(json.dumps(text).replace("${", "$${") for text in _TEXTS), "var.no_text", "var.spec.a", "path.module"],
    "number": ["0", "1", "2", "3", "-1", "8", "2.5", "0.1", "1e3", "var.spec.b"],
    "truth": ["true", "false", "var.flag"],
    "list": ["[]", "var.texts", "var.no_texts", "var.numbers", "var.names", "var.ports", "var.pair", "var.rules"],
    "map": ["{}", "var.tags", "var.no_tags", "var.sizes", "var.mixed", "var.anything", "var.spec", "var.specs"],
}
_LEAVES["list"] += ["var.no_list", 'fileset(".", "data.*")', 'yamldecode(file("data.yaml")).b']
_LEAVES["map"] += ['jsondecode(file("data.json"))', 'yamldecode(file("data.yaml")).f']
_LEAVES["text"] += ['filemd5("data.json")', 'filebase64sha256("data.json")', 'yamldecode(file("data.yaml")).g']
_LEAVES["text"] += ['templatefile("text.tftpl", { m = var.sizes, n = 2 })', 'filebase64("data.json")']
_LEAVES["truth"] += ['fileexists("data.json")', 'fileexists("none")']
_MERGED = [f'yamldecode(file("merged.yaml")){step}' for step in ("", ".e", ".above", ".twice", ".inline")]
_LEAVES["map"] += _MERGED
_LEAVES["list"] += ['fileset(".", "teams/all/*.txt")', 'fileset("teams", "none/*")']
_LEAVES["list"] += [
    'fileset("teams", "**")',
    'fileset(abspath("."), "**/**/r?d.{txt,md}")',
    'fileset(".", "*/*/[^b]*")',
]
_LEAVES["text"] += ['pathexpand("a//b/../c")', 'try(file("none"), "x")', 'file("${abspath(path.module)}/data.json")']
_TAKES = {
    "list": "alltrue anytrue coalescelist compact concat distinct flatten one reverse setintersection setproduct"
    " setsubtract setunion sort sum tolist toset zipmap",
    "map": "keys merge tomap transpose values yamlencode",
    "number": "abs ceil floor max min pow range",
    "any": "coalesce jsonencode length nonsensitive sensitive tobool tonumber tostring",
    "list any": "contains index",
    "list number": "chunklist element slice",
    "map text any": "lookup",
    "text list": "join",
    "text any": "format formatlist",
    "text number": "substr cidrhost cidrsubnet cidrsubnets parseint",
    "number text": "indent",
}
_SMALL, _LISTS = ["0", "1", "2", '"1"'], ["var.texts", "var.numbers", "var.pair", '["a", "b", 1]']
_TABLES = ["a,b", "a,a\n1,2", "a,b\n1", 'a\nx"y', 'a\n"x"y', "a,\n1,", "\n\na\n \n", 'a\n""\n', "a\n1\r", ",\n"]
_DOCUMENTS = ['[[1, [2.5]], {}, [], { "" = [{ a = null, B = { c = true } }] }]', r'{ "a b" = "\"c\": \\ #" }']
_DOCUMENTS += [f'{{ a = [{{ b = "{"x" * width} yy" }}] }}' for width in (69, 70, 71, 72)]
_FITTING = {
    "base64decode": [['"YQ=="', '"w6k="', '"/w=="', '"YQ"']],
    "cidrhost": [['"10.1.2.0/16"'], _LEAVES["number"]],
    "cidrsubnet": [['"10.1.2.0/16"'], _LEAVES["number"], _SMALL],
    "cidrnetmask": [['"10.1.2.0/16"', '"10.1.2.3/32"', '"0.0.0.0/0"', '"10.0.0.0/21"', '"fd00::/8"']],
    "cidrsubnets": [['"10.1.2.0/16"', '"255.255.255.0/24"'], *[["1", "2", "4", "8"]] * 4],
    "csvdecode": [[*map(json.dumps, _TABLES), *['file("rows.csv")'] * 3]],
    "dirname": [list(map(json.dumps, ["/", "/a", "a/b/", "//a//b/c", "../a/../../b", "./a", "/../a/b", "a/./b"]))],
    "index": [_LISTS, ['"b"', "1", '"1"']],
    "parseint": [['"10"', '"fF"', '"0x1"', '"007"', '"-1"', "10"], ["2", "10", "16", "36", "62"]],
    "regex": [['"[a-z]"', '"(a)(.)"', '"(?P<n>a)"'], ['"a-b_c"', '"Ab c"', '"1"']],
    "setsubtract": [["var.names", "var.texts"], ['["b"]', "var.texts"]],
    "slice": [_LISTS, _SMALL, _SMALL],
    "sum": [["var.numbers", "var.ports", "[1, 2.5]", "[0.1, 0.2]", "[-1, 1]", '["1", 2]']],
    "transpose": [['{ b = ["x", "y", "x"], a = ["y"] }', "{ a = [] }", "{ a = var.names, b = var.texts }"]],
    "urlencode": [['"a b+c/d~e*f_é"', '"%&=?.-"']],
    "yamldecode": [['file("merged.yaml")', 'file("listed.yaml")', '"{<<: a}"', '"a: &a {<<: *a}"']],
    "yamlencode": [[*_MERGED, "var.specs", "var.rules", *_DOCUMENTS]],
}
"""Arguments for the functions that random ones would nearly always make fail."""
_KINDS = {name: kinds.split() for kinds, names in _TAKES.items() for name in names.split()}
NAMES = [name for name in FUNCTIONS if name.isidentifier()]
_OPERATORS = {"number": "+ - * / % < <= > >=", "truth": "&& ||", "any": "== !="}


class Generator:
    def __init__(self, seed):
        self.dice, self.bound = random.Random(seed), []

    def of(self, kind, depth):
        pick = self.dice.choice
        if kind == "any" or self.dice.random() < 0.06:
            kind = pick([*_LEAVES, "null"])
        if kind == "null":
            return "null"
        if self.bound and self.dice.random() < 0.4:
            return pick(self.bound)
        if depth <= 0 or self.dice.random() < 0.45:
            return pick(_LEAVES[kind])
        own = {"text": [self.template], "list": [self.tuple] * 3, "map": [self.object] * 3}.get(kind, [self.operation])
        return pick([*own * 2, self.conditional, self.anything])(depth - 1, kind)

    def anything(self, depth, _="any"):
        forms = [self.call] * 4 + [self.conditional, self.operation, self.template, self.heredoc, self.loop, self.step]
        return self.dice.choice([*forms, self.attempt])(depth, "any")

    def call(self, depth, _, name=None):
        name = name or self.dice.choice(NAMES)
        parameters = signature(FUNCTIONS[name]).parameters.values()
        count = sum(self.dice.randrange(3) if one.kind is Parameter.VAR_POSITIONAL else 1 for one in parameters)
        kinds = _KINDS.get(name, ["text"])
        arguments = [self.of(kinds[min(index, len(kinds) - 1)], depth) for index in range(count)]
        if name in _FITTING and self.dice.random() < 0.7:
            arguments = [self.dice.choice(some) for some in _FITTING[name]]
        listed = ", ".join(arguments)
        code = f"{name}([{listed}]...)" if self.dice.random() < 0.05 else f"{name}({listed})"
        return f"nonsensitive({code})" if name == "sensitive" else code

    def tuple(self, depth, _):
        kind = self.dice.choice(["any", "text", "text", "number", "list", "map"])
        return f"[{', '.join(self.of(kind, depth) for _ in range(self.dice.randrange(4)))}]"

    def object(self, depth, _):
        kind = self.dice.choice(["any", "text", "number"])
        keys = self.dice.sample(["a", "b", '"c"', "1", f"({self.of('text', 0)})"], self.dice.randrange(3))
        return "{" + ", ".join(f"{key} = {self.of(kind, depth)}" for key in keys) + "}"

    def conditional(self, depth, kind):
        return (
            f"({self.of('truth', depth)} ? {self.of(kind, depth)} : {self.of(self.dice.choice([kind, 'any']), depth)})"
        )

    def operation(self, depth, _):
        kind, operators = self.dice.choice(list(_OPERATORS.items()))
        if self.dice.random() < 0.15:
            return f"({'-' if kind == 'number' else '!'}({self.of(kind, depth)}))"
        kind = self.dice.choice(list(_LEAVES)) if kind == "any" else kind
        terms = [self.of(kind, depth) for _ in range(self.dice.choice([2, 2, 3]))]
        return "(" + "".join(f"{term} {self.dice.choice(operators.split())} " for term in terms[:-1]) + terms[-1] + ")"

    def _parts(self, depth, texts):
        def sequence(sign, code):
            return f"{sign}{{{self.dice.choice(['', '', '~'])} {code} {self.dice.choice(['', '', '~'])}}}"

        def part():
            text = self.dice.choice(texts)
            match self.dice.randrange(6):
                case 0:
                    branches = text + sequence("%", "else") + self.dice.choice(texts)
                    return sequence("%", f"if {self.of('truth', 0)}") + branches + sequence("%", "endif")
                case 1:
                    head = sequence("%", f"for i, x in {self.of(self.dice.choice(['list', 'map']), 0)}")
                    return head + text + sequence("$", self.dice.choice("ix")) + text + sequence("%", "endfor")
                case 2 | 3:
                    return sequence("$", self.of(self.dice.choice(["text", "number"]), depth))
            return text

        return "".join(part() for _ in range(self.dice.randrange(1, 5)))

    def template(self, depth, _):
        return f'"{self._parts(min(depth, 0), ["a", " b ", " ", "$${c}", "%%{d}", chr(92) + "n "])}"'

    def heredoc(self, _, __):
        body = self._parts(0, ["  a\n", "\n", "    b \n  ", "  ", "\\n", "   \n", "\t c", "$${c}"])
        return f"(<<{self.dice.choice(['', '-', '-'])}END\n  {body}\n  END\n)"

    def loop(self, depth, _):
        collection, names = self.of(self.dice.choice(["list", "map"]), depth), [f"k{depth}", f"v{depth}"]
        self.bound += names
        key, value = self.of("text", depth), self.of("any", depth)
        test = self.dice.choice(["", f" if {self.of('truth', depth)}", f" if {names[1]} != null"])
        del self.bound[-2:]
        head = f"for {', '.join(names)} in {collection} :"
        return self.dice.choice(
            [f"[{head} {value}{test}]", *(f"{{{head} {key} => {value} {g}{test}}}" for g in ("", "..."))]
        )

    def step(self, depth, _):
        steps = [".a", ".b", "[0]", "[1]", '["a"]', '["0"]', "[*]", "[*].a", "[*].b[0]", ".*.b[0]", "[*].b[*]", ".*.a"]
        return f"({self.of(self.dice.choice(['list', 'map', 'any']), depth)}){self.dice.choice(steps)}"

    def attempt(self, depth, _):
        return self.dice.choice(
            [f"can({self.step(depth, _)})", f"try({self.anything(depth - 1)}, {self.of('any', 0)})"]
        )


def expressions(seed, each):
    """`each` calls of every function, and as many other expressions."""
    generator = Generator(seed)
    calls = [generator.call(turn % 3, "any", name) for name in NAMES for turn in range(each)]
    return calls + [generator.anything(turn % 3 + 1) for turn in range(len(calls))]
