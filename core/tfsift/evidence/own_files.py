"""The files in which a person may configure something, and those among them that belong to one root module."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tfsift.configuration.modules import is_source_name
from tfsift.configuration.tree import Configuration
from tfsift.errors import SourceError, TfsiftError
from tfsift.patterns import lazy

ENDINGS = (
    ".tf", ".tofu", ".tfvars", ".hcl", ".json", ".yaml", ".yml", ".toml", ".csv", ".ini", ".properties", ".tftpl",
    ".tpl", ".tmpl", ".j2", ".env", ".envrc", ".sh", ".ps1", ".mk", "Makefile", "Jenkinsfile",
)  # fmt: skip
_GENERATED = (".terraform.lock.hcl", "-lock.json", "-lock.yaml", ".tfsift.toml")
# A plan, a state or a report has every live key, and sets none.
_OUTPUT = lazy(rb'\s*\{.{0,300}?"(?:format_version|terraform_version|@level)"\s*:', re.S)


def is_configuration_name(name: str) -> bool:
    return name.endswith(ENDINGS) and not name.endswith(_GENERATED)


def is_tool_output(data: bytes) -> bool:
    return _OUTPUT.match(data.removeprefix(b"\xef\xbb\xbf")) is not None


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
    for path in dict.fromkeys(paths):
        if is_configuration_name(path.name):
            with suppress(TfsiftError):  # too large or unreadable, so no plan has used it
                if (data := files.read(path)) and not is_tool_output(data):
                    yield path, data
