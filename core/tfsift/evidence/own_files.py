"""The files in which a person may configure something, and those among them that belong to one root module."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tfsift.configuration.files import Files
from tfsift.configuration.modules import is_source_name
from tfsift.configuration.tree import Configuration
from tfsift.errors import SourceError, TfsiftError
from tfsift.patterns import lazy

FindFiles = Callable[[tuple[str, ...]], Iterable[tuple[Path, bytes]]]
"""Gives the configuration files of the working tree that have one of some words, in any case."""

# Any file may be a variable file, a data file or a policy, so these say which are not.
SKIPPED_ENDINGS = (
    # prose and logs
    ".md", ".mdx", ".rst", ".adoc", ".txt", ".log", ".out", ".html", ".patch", ".diff", ".sarif", ".ipynb", ".snap",
    # generated
    ".terraform.lock.hcl", "-lock.json", "-lock.yaml", ".lock", ".sum", ".tfsift.toml", ".tfstate", ".tfstate.backup",
    ".tfplan", ".map", ".pyc", ".class", ".o", ".so", ".exe", ".dll", ".wasm",
    # applications
    ".c", ".h", ".cc", ".cpp", ".cs", ".go", ".java", ".kt", ".scala", ".rs", ".swift", ".php", ".js", ".jsx", ".ts",
    ".tsx", ".vue", ".css", ".scss", ".sql",
    # media and archives
    ".png", ".jpg", ".jpeg", ".gif", ".svg", ".ico", ".webp", ".pdf", ".mp4", ".woff", ".woff2", ".ttf", ".zip", ".gz",
    ".tgz", ".tar", ".jar", ".whl", ".parquet",
)  # fmt: skip
# A program that runs no Terraform may be the very automation that writes a key.
_PROGRAM_ENDINGS = (".py", ".rb")
_RUNS_TERRAFORM = lazy(rb"(?i)\b(?:terraform|tofu|terragrunt|TF_VAR_)")
# A plan, a state or a report has every live key, and sets none.
_OUTPUT = lazy(rb'\s*\{.{0,300}?"(?:format_version|terraform_version|@level)"\s*:', re.S)


def is_configuration_name(name: str) -> bool:
    return bool(name) and not name.endswith(SKIPPED_ENDINGS)


def is_output(start: bytes) -> bool:
    """Whether a file that starts so is a plan, a state or a report."""
    return _OUTPUT.match(start.removeprefix(codecs.BOM_UTF8)) is not None


def configuration_text(name: str, data: bytes) -> bytes:
    """A file's content in UTF-8, or nothing if it cannot configure anything."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    if b"\0" in data or is_output(data):
        return b""
    return b"" if name.endswith(_PROGRAM_ENDINGS) and not _RUNS_TERRAFORM.search(data) else data


def own_files(configuration: Configuration) -> Iterator[tuple[Path, bytes]]:
    """Every module's source, downloaded ones too, and the variable and data files in and just below its folder."""
    if not configuration.has_source:
        return
    files, modules = configuration.files, [configuration.root.module]
    with suppress(SourceError):  # the rows that need the broken file report it
        modules = list(configuration.calls_of)
    paths = [*configuration.run.variable_files, *sorted(configuration.wrapper_files)]
    for module in modules:
        paths += module.paths.values()
        for name in files.folders(module.folder):
            inner = files.names(module.folder / name)
            if not name.startswith(".") and not any(map(is_source_name, inner)):
                paths += (module.folder / name / file for file in inner)
    yield from texts_of(files, dict.fromkeys(paths))


def texts_of(files: Files, paths: Iterable[Path]) -> Iterator[tuple[Path, bytes]]:
    """Those of the paths that are configuration files, with their content."""
    for path in paths:
        if is_configuration_name(path.name) and not is_output(files.start_if_large(path)):
            with suppress(TfsiftError, OSError):  # too large or unreadable, so no plan has used it
                if data := configuration_text(path.name, files.read(path) or b""):
                    yield path, data
