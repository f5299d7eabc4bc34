"""Says in the same terms what a commit changes and what a value depends on, so that the two can be matched."""

import os
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path

from tfsift.configuration.modules import is_override, is_source_name
from tfsift.configuration.root_values import is_automatic
from tfsift.evidence.repository import Touch
from tfsift.hcl.locators import is_variable_file

Header = tuple[str, ...]
"""A block's type and labels, `("local", NAME)`, or the name of a variable in a variable file."""
Key = tuple[str, str, int]
"""A kind of change, a path, and the digest of the declaration that changes, or else ANY."""
ANY = 0

FILE, IN_FOLDER, LINKS, GONE_VARIABLES = "file", "in folder", "links", "gone variables"
SOURCES, OVERRIDES, VARIABLES, AUTO_VARIABLES = "sources", "overrides", "variables", "auto variables"
BY_HEADER = frozenset((SOURCES, OVERRIDES, VARIABLES, AUTO_VARIABLES))
"""The kinds for which a file's two revisions are compared, to see which declarations differ."""
ANY_LINK: Key = (LINKS, "", ANY)


@lru_cache(maxsize=4096)
def digest_of(header: Header) -> int:
    """Stands for a header, so that what is kept on disk has no name in it."""
    return int.from_bytes(blake2b(ascii(header).encode(), digest_size=7).digest()) if header else ANY


def keys_of(touch: Touch) -> tuple[Key, ...]:
    """Each for any declaration."""
    return _keys_of(str(touch.path), touch.old is not None, touch.new is not None, touch.is_link)


@lru_cache(maxsize=4096)
def _keys_of(path: str, was_there: bool, is_there: bool, is_link: bool) -> tuple[Key, ...]:
    folder, name = os.path.split(path)
    places = [(FILE, path), (VARIABLES, path), (IN_FOLDER, folder)]
    if was_there != is_there:  # a `fileset` above may match it
        places += [(IN_FOLDER, str(above)) for above in Path(folder).parents]
    if is_source_name(name):
        places += [(SOURCES, path), (SOURCES, folder)]
        if is_override(name) or (".tofu" in name and not (was_there and is_there)):
            places.append((OVERRIDES, folder))
    if is_automatic(name):
        places.append((AUTO_VARIABLES, folder))
    if not is_there and is_variable_file(Path(path)):
        places.append((GONE_VARIABLES, folder))
    if is_link:
        places.append((LINKS, ""))
    return tuple((kind, place, ANY) for kind, place in places)
