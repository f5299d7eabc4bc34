"""JSON, YAML and XML held in strings, read into a form in which formatting does not count."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from tfsift.patterns import lazy
from tfsift.values.equality import nests_too_deep, same
from tfsift.values.members import pair_in_order
from tfsift.values.paths import Key, Steps, format_path

_LARGEST_YAML = 200_000  # PyYAML reads about this much in a second
_MOST_YAML_NODES = 100_000
_YAML_START = lazy(r"""\s*(?:(?:#.*|---)\s*\n\s*)*(?:- |["']?[\w./-]+["']?:\s)""")
_ACCOUNT_ROOT = lazy(r"arn:aws[\w-]*:iam::(\d{12}):root")
_HTML = lazy(r"(?i)<(?:html|body|p|div|span|em|strong|pre|td|li|h[1-6]|svg)[\s>]")
_MOST_YAML_BRACKETS = 5000  # libyaml recurses in C, where too deep a document ends the process
_POLICY_SETS = ("Action", "NotAction", "Resource", "NotResource")


class Document(NamedTuple):
    kind: str
    content: Any
    comments: tuple[str, ...] = ()
    """The words of the comments. A parser ignores them, but an edit of one is still an edit."""


def read_document(text: Any, *, allow_repeated_keys: bool = False) -> Any:
    """The JSON object or array that a string holds, or None.

    Readers disagree on which of two equal keys wins, so such a text cannot show that two values are equal.
    A search, as for secrets or for opened access, allows them and gets the last.
    """
    if not isinstance(text, str) or text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        return json.loads(text, parse_float=_number, object_pairs_hook=None if allow_repeated_keys else _unique_keys)
    except (ValueError, RecursionError):
        return None


def read_with_numbered_keys(text: str) -> Any:
    """JSON for display, in which a repeated key gets a number so that no value is lost. None if it is not JSON."""

    def numbered(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            found[f"{key} {len(found) + 1}" if key in found else key] = value
        return found

    try:
        return json.loads(text, parse_float=_number, object_pairs_hook=numbered)
    except (ValueError, RecursionError):
        return None


def _number(text: str) -> Decimal | float:
    try:
        return Decimal(text)
    except InvalidOperation:  # the exponent is out of range, and NaN equals nothing
        return float("nan")


def read_pair(old: Any, new: Any) -> tuple[Document, Document] | None:
    """Both strings as documents of one kind, or None."""
    pair = _parse_pair(old, new)
    return None if pair is None or nests_too_deep([pair[0].content, pair[1].content]) else pair


def _parse_pair(old: Any, new: Any) -> tuple[Document, Document] | None:
    if not (isinstance(old, str) and isinstance(new, str)):
        return None
    first, second = old.lstrip()[:1], new.lstrip()[:1]
    try:
        if first == second and first in ("{", "["):
            return _read_json(old), _read_json(new)
        if first == second == "<":
            return _read_xml(old), _read_xml(new)
        if "\n" in old and "\n" in new and _YAML_START.match(old) and _YAML_START.match(new):
            return _read_yaml(old), _read_yaml(new)
    except (ValueError, SyntaxError, RecursionError):
        pass
    return None


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("readers disagree on which of two equal keys wins")
    return found


def _read_json(text: str) -> Document:
    """Policies are put in a standard form, in which the order of statements and actions does not count."""
    content = read_document(text)
    if content is None:
        raise ValueError("not JSON")
    if isinstance(content, dict) and isinstance(content.get("Statement"), dict | list):
        # A policy that names no version has the first one.
        content = {name: value for name, value in content.items() if (name, value) != ("Version", "2008-10-17")}
        return Document("policy", content | {"Statement": _as_set(content["Statement"], _normalize_statement)})
    if (
        isinstance(content, dict)
        and isinstance(content.get("bindings"), list)
        and _all_have(content["bindings"], "role")
    ):
        bindings = [binding | {"members": _as_set(binding.get("members", []))} for binding in content["bindings"]]
        return Document("policy", content | {"bindings": _as_set(bindings)})
    return Document("JSON", content)


def _all_have(items: list[Any], field: str) -> bool:
    return all(isinstance(item, dict) and field in item for item in items)


def _as_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def _as_set(value: Any, normal: Any = lambda item: item) -> list[Any]:
    members = {_as_json(item): item for item in map(normal, value if isinstance(value, list) else [value])}
    return [members[key] for key in sorted(members)]


def _normalize_statement(statement: Any) -> Any:
    if not isinstance(statement, dict):
        return statement
    normal = {name: value for name, value in statement.items() if (name, value) != ("Sid", "")}
    for name, value in normal.items():
        if name in _POLICY_SETS:
            normal[name] = _as_set(value)
        elif name in ("Principal", "NotPrincipal") and isinstance(value, dict):
            normal[name] = {kind: _as_set(ids, _normalize_principal) for kind, ids in value.items()}
        elif name == "Condition" and isinstance(value, dict) and all(isinstance(v, dict) for v in value.values()):
            normal[name] = {
                op: {k: _as_set(v, _normalize_operand) for k, v in tests.items()} for op, tests in value.items()
            }
    return normal


def _normalize_principal(principal: Any) -> Any:
    root = _ACCOUNT_ROOT.fullmatch(principal) if isinstance(principal, str) else None
    return root[1] if root else principal


def _normalize_operand(value: Any) -> Any:
    """IAM stores every condition value as a string."""
    return json.dumps(value) if isinstance(value, int) else value


def _read_xml(text: str) -> Document:
    from xml.etree.ElementTree import Element, fromstring

    if "<!DOCTYPE" in text or "xml:space" in text or _HTML.search(text):
        raise ValueError("entities are not compared, nor markup in which space counts")

    def element(node: Element) -> dict[str, Any]:
        texts = [node.text or "", *(child.tail or "" for child in node)]
        only_layout = len(node) and not "".join(texts).strip()
        children = {"children": list(map(element, node))} if len(node) else {}
        return {
            node.tag: {f"@{k}": v for k, v in node.attrib.items()} | children | ({} if only_layout else {"text": texts})
        }

    # A prefix may be used inside a value, where the parser does not resolve it.
    prefixes = sorted(re.findall(r"""xmlns:([\w.-]+)\s*=\s*["']([^"']*)""", text))
    instructions = re.findall(r"<\?(?!xml\s).*?\?>", text, re.S)
    extras = {"(declarations)": [*map(list, prefixes), *instructions]} if prefixes or instructions else {}
    comments = tuple(" ".join(re.findall(r"<!--(.*?)-->", text, re.S)).split())
    return Document("XML", element(fromstring(text.strip())) | extras, comments)


def _read_yaml(text: str) -> Document:
    import yaml

    if len(text) > _LARGEST_YAML or "{{" in text:
        raise ValueError("too large, or a template that only becomes YAML later")
    if text.count("[") + text.count("{") > _MOST_YAML_BRACKETS or re.search(r"(?:[-?] +){200}", text):
        raise ValueError("may be nested too deeply")
    scalars: dict[int, int] = {}
    budget = iter(range(_MOST_YAML_NODES))  # aliases can make a small text a vast tree

    def content(node: yaml.Node) -> Any:
        if next(budget, None) is None:
            raise ValueError("too many nodes")
        kind = node.tag.removeprefix("tag:yaml.org,2002:")
        if isinstance(node, yaml.ScalarNode):
            scalars[node.start_mark.index] = node.end_mark.index
            # Numbers and booleans keep their spelling: YAML readers disagree on `010`, `1.10` and `no`.
            if kind == "str" and not (
                not node.style and re.fullmatch(r"(?i)[yn]|[-+]?[\d.]+e[-+]?\d+|0o\d+", node.value)
            ):
                return node.value
            return _UnquotedScalar(kind, "null" if kind == "null" else node.value)
        if isinstance(node, yaml.MappingNode):
            inner: Any = _unique_keys([(_yaml_key(content(key)), content(value)) for key, value in node.value])
        else:
            inner = list(map(content, node.value))
        return inner if kind in ("map", "seq") else {f"!{kind}": inner}

    try:
        documents = [content(node) for node in yaml.compose_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))]
    except yaml.YAMLError as error:
        raise ValueError from error
    # `#cloud-config` and `#!` decide how the rest is read.
    header = re.match(r"\s*(#(?:cloud-|!|# ?template|include).*)", text)
    body = documents[0] if len(documents) == 1 else {"(documents)": documents}
    if header and header[1].startswith("#!"):
        raise ValueError("a script")
    starts = sorted(scalars)
    gaps = zip([0, *(scalars[start] for start in starts)], [*starts, len(text)], strict=True)
    comments = " ".join(comment for start, end in gaps for comment in re.findall(r"#.*", text[start:end]))
    return Document("YAML", {"(header)": header[1].strip(), "body": body} if header else body, tuple(comments.split()))


class _UnquotedScalar(NamedTuple):
    kind: str
    text: str

    def __str__(self) -> str:
        return self.text


def _yaml_key(key: Any) -> str:
    return key if isinstance(key, str) else f"({key})"


class DocumentChange(NamedTuple):
    steps: Steps
    old: Any
    new: Any

    @property
    def place(self) -> str:
        return format_path(self.steps) or "the whole"


def edits(old: Any, new: Any, at: Steps = ()) -> Iterator[DocumentChange]:
    """Where two documents' contents differ, for a rule to judge. List items are matched first."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old | new):
            steps = (*at, key if key.isidentifier() else Key(key))
            if key in old and key in new:
                yield from edits(old[key], new[key], steps)
            else:
                yield DocumentChange(steps, old.get(key), new.get(key))
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_edits(old, new, at)
    elif not same(old, new):
        yield DocumentChange(at, old, new)


def _list_edits(old: list[Any], new: list[Any], at: Steps) -> Iterator[DocumentChange]:
    runs = list(pair_in_order(old, new, _as_json))
    removed = [index for run in runs for index in run.removed]
    added = [index for run in runs for index in run.added]
    for old_index, new_index in zip(removed, added, strict=False):
        if _as_json(old[old_index]) == _as_json(new[new_index]):  # it moved
            yield DocumentChange((*at, old_index), old[old_index], None)
            yield DocumentChange((*at, new_index), None, new[new_index])
        else:
            yield from edits(old[old_index], new[new_index], (*at, new_index))
    for index in removed[len(added) :]:
        yield DocumentChange((*at, index), old[index], None)
    for index in added[len(removed) :]:
        yield DocumentChange((*at, index), None, new[index])
