"""The `terraform` of the manual's examples. It answers with the plan that the real one made of the same source.

With REAL_TERRAFORM set, it runs that and records its plans in RECORDINGS.
"""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

_COMMENT, _LOCAL_MODULE = re.compile(r"^\s*#.*", re.M), re.compile(r'source\s*=\s*"(\.[^"]*)"')


def _source(folder: Path) -> str:
    """Without comments and layout, so that a reworded patch needs no new recording."""
    files = (one for one in sorted(folder.glob("*.tf*")) if one.suffix in (".tf", ".tfvars"))
    text = "".join(file.read_text() for file in files if not file.stem.endswith("tfsift_override"))
    return "".join(_COMMENT.sub("", text).split()) + "".join(_source(folder / to) for to in _LOCAL_MODULE.findall(text))


def _recording() -> Path:
    return Path(os.environ["RECORDINGS"], hashlib.sha256(_source(Path()).encode()).hexdigest()[:12] + ".json")


def _record(real: str, words: list[str], out: str | None) -> int:
    status = subprocess.run([real, *words]).returncode
    # A plan that refreshes says more, as it has the drift.
    if out and not status and not ("-refresh=false" in words and _recording().exists()):
        _recording().write_bytes(subprocess.run([real, "show", "-json", out], capture_output=True, check=True).stdout)
    return status


def main(words: list[str]) -> int | str:
    out = next((word.removeprefix("-out=") for word in words if word.startswith("-out=")), None)
    if real := os.environ.get("REAL_TERRAFORM"):
        return _record(real, words, out)
    if out and not _recording().exists():
        return "Error: No plan of this source is recorded. Run `python -m tests.manual EXAMPLE`."
    if out:
        Path(out).write_bytes(_recording().read_bytes())
    elif words[0] == "show":
        print(Path(words[-1]).read_text())
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
