"""Copies a downloaded module into the repository and points its call at the copy."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tfsift.configuration.modules import is_source_name
from tfsift.configuration.tree import Call
from tfsift.errors import RefusedError
from tfsift.hcl.edits import Splice, encoded, spliced, within, without
from tfsift.hcl.source import Block, SourceFile
from tfsift.hcl.text import comment, quote
from tfsift.patch.draft import Draft

_NEVER = {".git", ".github", ".terraform"}
_UNLESS_USED = {"examples", "example", "test", "tests", "docs"}
_CREDENTIALS = re.compile(r"(?<=://)[^/@]*:[^/@]*@|(?<=https://)[^/@]+@|(?<=[?&])(?!ref=|depth=)[^&=]+=[^&]*&?")


def _walk(draft: Draft, folder: Path, skipped: set[str]) -> Iterator[Path]:
    yield from (folder / name for name in draft.names(folder) if name not in _NEVER)
    for name in draft.folders(folder):
        if draft.real(folder / name) != folder / name:
            raise RefusedError(f"The module has a link to a folder, {name}.", "Copy the module by hand.")
        if name not in _NEVER | skipped:
            yield from _walk(draft, folder / name, set())


def _files(draft: Draft, folder: Path) -> tuple[list[Path], bytes]:
    """The files to copy, and the text of their source."""
    core = list(_walk(draft, folder, _UNLESS_USED))
    text = b"\n".join(draft.read(draft.real(path)) or b"" for path in core if is_source_name(path.name))
    code = re.sub(rb"(?m)^\s*(#|//).*|https?://\S+", b"", text)
    unused = {name for name in _UNLESS_USED if not re.search(rb'[/"]%b[/"]' % name.encode(), code)}
    return list(_walk(draft, folder, unused)), code


def vendor(draft: Draft, call: Call) -> None:
    assert call.parent and call.download
    configuration, folder = draft.configuration, call.module.folder
    package = draft.real(configuration.data_dir / "modules" / call.download.key)
    package = package if folder.is_relative_to(package) else folder
    # A module in a subfolder may use its siblings.
    origin = package if b"../" in _files(draft, folder)[1] else folder
    target = configuration.folder / "vendor" / "-".join(call.download.key.split("."))
    if draft.names(target) or draft.folders(target):
        raise RefusedError(
            f"{configuration.named(target)} is in the way of the copy.", "Move it, or point the module's source at it."
        )
    for path in _files(draft, origin)[0]:
        real = draft.real(path)
        if not real.is_relative_to(package):
            raise RefusedError(
                f"The module's file {path.name} is a link that leads out of it.", "Copy the module by hand."
            )
        copy = target / path.relative_to(origin)
        draft.write(copy, draft.read(real) or b"")
        if draft.is_executable(real):
            draft.executable.add(copy)
    draft.moved[call.module] = target / folder.relative_to(origin)
    _repoint(draft, call)


def _repoint(draft: Draft, call: Call) -> None:
    assert call.parent and call.download
    caller = draft.module(call.parent)
    relative = Path(os.path.relpath(draft.moved[call.module], caller.folder)).as_posix()
    source = relative if relative.startswith("../") else f"./{relative}"
    version = f", version {call.download.version}" if call.download.version else ""
    note = comment(f"Copied from {_CREDENTIALS.sub('', call.source)}{version}")
    layers = caller.declarations["module", call.names[-1]].layers
    if any(layer.file.is_json for layer in layers):
        raise RefusedError(
            f"{call.prefix[:-1]} is called from a JSON file, which a generator probably writes.", "Vendor it there."
        )
    draft.splice((layer.file, _repointed(layer, source, note)) for layer in layers)


def _repointed(block: Block, source: str, note: str) -> Splice:
    start, text = block.start, block.file.data[block.start : block.end]
    if "version" in block.attributes:
        text = without(block, [block.attributes["version"]]).text
    file = SourceFile(block.file.path, text)
    if attribute := file.blocks[0].attributes.get("source"):
        line = file.line_start(attribute.start)
        indent = text[line : attribute.start].decode() if line else ""
        splices = [
            Splice(line, line, encoded(block.file, f"{indent}{note}\n")),
            Splice(attribute.value.start, attribute.value.end, quote(source).encode()),
        ]
        text = spliced(text, [within(file.blocks[0], splices)])
    return Splice(start, block.end, text)
