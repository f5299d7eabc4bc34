"""The one importer of python-hcl2. Its tree gives positions only: it is never printed, as that loses bytes."""

import contextlib
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from tfsift.hcl.mask import BadSyntaxError, joined

Node = Any
"""A lark tree: `data` names the rule, `children` holds trees and tokens, `meta` holds offsets."""

_lock = threading.Lock()


@cache
def _parser() -> Callable[[str], Node]:
    import hcl2
    import hcl2.parser
    import platformdirs

    # Building the grammar takes seconds, and python-hcl2 caches it beside its own code, which may be read-only.
    # The cache is a pickle, so it belongs in a folder that only this user can write.
    folder = platformdirs.user_cache_path("tfsift")
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        hcl2.parser.PARSER_FILE = folder / "hcl-grammar.bin"
    hcl2.parses_to_tree("")
    return hcl2.parses_to_tree


def parse(masked: str, offset: int) -> Node:
    """The body of `masked`, which stands at `offset` in its file."""
    with _lock:
        parser = _parser()
    from lark.exceptions import UnexpectedInput

    try:
        return parser(joined(masked)).children[0]
    except UnexpectedInput as error:
        raise BadSyntaxError("this is not valid HCL", offset + max(error.pos_in_stream or 0, 0)) from None


@lru_cache(maxsize=2048)
def parse_value(masked: str) -> Node:
    """An expression's tree, at an offset of 3. Masked, many expressions are alike."""
    return subtrees(subtrees(subtrees(parse(f"x=({masked})", 0))[0])[1])[0]


def subtrees(node: Node) -> list[Node]:
    return [child for child in node.children if hasattr(child, "data") and child.data != "new_line_or_comment"]


def tokens(node: Node) -> list[str]:
    return [str(child) for child in node.children if isinstance(child, str)]
