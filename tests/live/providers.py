"""The mirror from which a stage installs its providers."""

import json
import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

import tfsift
from tests.live import tools

RELAYED = ("aws", "google")
_TYPE = re.compile(rf"\b(?:{'|'.join(RELAYED)})_\w+".encode())
_RECIPES = Path(tfsift.__file__).parent / "providers/recipes"


def wants_whole_providers() -> bool:
    return bool(os.environ.get("TFSIFT_WHOLE_PROVIDERS"))


def whole(folder: Path) -> dict[str, str]:
    """The environment for providers as they are released."""
    return _mirrored(tools.PLUGINS, folder)


def quick(folder: Path, sources: Iterable[bytes]) -> dict[str, str]:
    """The environment for providers behind launchers, which spare the binary a checksum of 800 MB at each command.

    The large ones go through schema_relay.py, and have only the types that `sources` or a split recipe names.
    """
    for program in tools.PLUGINS.glob("*/*/*/*/*/*"):
        command: list[str | Path] = [program]
        if program.parents[2].name in RELAYED:
            command = [tools.PYTHON, Path(__file__).with_name("schema_relay.py"), program, tools.CACHE]
        launcher = folder / "plugins" / program.relative_to(tools.PLUGINS)
        launcher.parent.mkdir(parents=True, exist_ok=True)
        launcher.write_text(f"#!/bin/sh\nexec {shlex.join(map(str, command))}\n")
        launcher.chmod(0o755)
    texts = [*sources, *map(Path.read_bytes, _RECIPES.glob("*.toml"))]
    types = {name.decode() for text in texts for name in _TYPE.findall(text)}
    types |= {re.sub("_iam_(binding|policy)$", "_iam_member", name) for name in types}  # named by a pattern
    return _mirrored(folder / "plugins", folder) | {
        "STAGE_TYPES": " ".join(types),
        "TF_DISABLE_PLUGIN_TLS": "1",
        "GOGC": "400",  # these processes end before collecting pays
    }


def _mirrored(mirror: Path, folder: Path) -> dict[str, str]:
    config = folder / "cli.tfrc"
    config.write_text(f"provider_installation {{\n  filesystem_mirror {{ path = {json.dumps(str(mirror))} }}\n}}\n")
    return {"TF_CLI_CONFIG_FILE": str(config)}
