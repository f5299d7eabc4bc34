"""Reads the policies of any provider into one form: who may do what to which resources."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from tfsift.dangers.fields import as_text, at, scalars, texts_at
from tfsift.patterns import lazy
from tfsift.providers.catalog import matches
from tfsift.providers.risks import risks
from tfsift.values.documents import read_document
from tfsift.values.equality import children, leaves

_ACCOUNT_ROOT = lazy(r"arn:aws[\w-]*:iam::(\d{12}):root")
_COMMENT = lazy(r"(?m)^\s*(?:#|//).*$")
# The rules of Vault, Consul and Nomad: `path "secret/*" { capabilities = ["read"] }`, or `operator = "write"`.
_RULE_PART = lazy(
    r'\b(?P<kind>\w+)\s+(?:"(?P<label>[^"\n]*)"\s*)?\{|\b(?P<name>\w+)\s*=\s*(?P<value>\[[^\[\]]*\]|"\w+")|(?P<end>\})'
)
_RULE_FIELDS = ("capabilities", "policy", "intentions")
_RULE_LEVELS = ("write", "list", "read", "deny")


class Statement(NamedTuple):
    actions: tuple[str, ...]
    resources: tuple[str, ...] = ()
    principals: tuple[str, ...] = ()
    """Empty in a policy that holds for whoever it is attached to."""
    conditions: frozenset[tuple[str, frozenset[str]]] = frozenset()
    denies: bool = False
    except_actions: tuple[str, ...] = ()
    except_resources: tuple[str, ...] = ()
    except_principals: tuple[str, ...] = ()
    is_binding: bool = False
    """Its action is a role."""


def statements_in(kind: str, attribute: str, value: Any) -> list[Statement]:
    return list(_statements(kind, attribute, value))


def _statements(kind: str, name: str, value: Any) -> Iterator[Statement]:
    if isinstance(value, str):
        yield from _in_text(name, value)
    elif isinstance(value, dict) and at(value, "verbs"):
        resources = texts_at(value, "resources", "non_resource_urls", "nonResourceURLs")
        names = texts_at(value, "resource_names", "resourceNames") or [""]
        places = (f"{resource}/{name}".removesuffix("/") for resource in resources for name in names)
        yield Statement(tuple(texts_at(value, "verbs")), tuple(places))
    elif isinstance(value, dict):
        for field, inner in value.items():
            yield from _statements(kind, field, inner)
    elif isinstance(value, list) and matches(risks().action_lists, name) and matches(risks().role_definitions, kind):
        yield Statement(tuple(as_text(action) for action in value if action and not isinstance(action, dict)))
        yield from (found for inner in value if isinstance(inner, dict) for found in _statements(kind, name, inner))
    elif isinstance(value, list):
        for inner in value:
            yield from _statements(kind, name, inner)


def _in_text(name: str, text: str) -> Iterator[Statement]:
    if '"Statement"' in text or '"bindings"' in text or '"capabilities"' in text:
        document = read_document(text, allow_repeated_keys=True)
        yield from (_iam_statement(found) for found in at(document, "Statement") if isinstance(found, dict))
        for binding in at(document, "bindings"):
            members, role = tuple(texts_at(binding, "members")), tuple(texts_at(binding, "role"))
            yield Statement(role, (), members, _conditions(at(binding, "condition")), is_binding=True)
        for paths in at(document, "path"):
            for path, rule in paths.items() if isinstance(paths, dict) else ():
                yield _rule(path, texts_at(rule, "capabilities"))
    elif matches(risks().rule_texts, name) and "=" in text:
        yield from _rules(text)


def _iam_statement(statement: dict[str, Any]) -> Statement:
    def texts(field: str) -> tuple[str, ...]:
        found = (as_text(leaf) for leaf in leaves(at(statement, field)) if leaf)
        return tuple(root[1] if (root := _ACCOUNT_ROOT.fullmatch(text)) else text for text in found)

    actions, resources, principals = texts("Action"), texts("Resource"), texts("Principal")
    exceptions = texts("NotAction"), texts("NotResource"), texts("NotPrincipal")
    return Statement(
        ("*",) if exceptions[0] else actions,
        ("*",) if exceptions[1] else resources,
        ("*",) if exceptions[2] else principals,
        _conditions(statement.get("Condition")),
        statement.get("Effect") == "Deny",
        *exceptions,
    )


def _conditions(condition: Any) -> frozenset[tuple[str, frozenset[str]]]:
    operands = defaultdict(set)
    for path, value in scalars(condition or {}):
        operands[path].add(as_text(value))
    return frozenset((path, frozenset(values)) for path, values in operands.items())


def _rules(text: str) -> Iterator[Statement]:
    blocks: list[str] = []
    for part in _RULE_PART.finditer(_COMMENT.sub("", text)):
        if part["kind"]:
            place = (part["label"] or "") + ("*" if part["kind"].endswith("_prefix") else "")
            blocks.append(place if part["kind"] == "path" else f"{part['kind'].removesuffix('_prefix')} {place}")
        elif part["end"]:
            del blocks[-1:]
        elif blocks and part["name"] in _RULE_FIELDS:
            yield _rule(" ".join(blocks).strip(), part["value"].split('"')[1::2])
        elif not blocks and part["value"].strip('"') in _RULE_LEVELS:
            yield _rule(part["name"], [part["value"].strip('"')])


def _rule(place: str, words: list[str]) -> Statement:
    if "deny" in words:
        return Statement(("*",), (place,), denies=True)
    implied = ("list", "read") if "write" in words else ()
    return Statement(tuple(dict.fromkeys((*words, *implied))), (place,))


def document_from_blocks(blocks: Any) -> list[dict[str, Any]]:
    """The statements that a policy document's data source writes for its `statement` blocks."""
    statements = []
    for block in children(blocks):
        conditions: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for condition in at(block, "condition"):
            test, variable = ("".join(texts_at(condition, field)) for field in ("test", "variable"))
            conditions[test][variable] = texts_at(condition, "values")
        fields = {
            "Principal": "principals.identifiers",
            "NotPrincipal": "not_principals.identifiers",
            "Action": "actions",
            "NotAction": "not_actions",
            "Resource": "resources",
            "NotResource": "not_resources",
        }
        lists = {name: [text.replace("&{", "${") for text in texts_at(block, path)] for name, path in fields.items()}
        statements.append({"Effect": "".join(texts_at(block, "effect")), "Condition": conditions, **lists})
    return statements
