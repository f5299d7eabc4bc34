"""Finds the folder in which Terragrunt last ran a unit, without running it."""

import base64
import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from tfsift.configuration.terragrunt.layout import CACHE, SIGNATURE, WorkingCopy
from tfsift.configuration.terragrunt.unit import Unit
from tfsift.workspace.disk import Disk

_MANIFEST = ".terragrunt-module-manifest"
"""Written on every run, in the folder where the binary runs."""
_REDIRECTS = ("TG_SOURCE", "TG_SOURCE_MAP", "TERRAGRUNT_SOURCE", "TERRAGRUNT_SOURCE_MAP")


def working_copy(folder: Path, unit: Unit | None, env: Mapping[str, str]) -> WorkingCopy:
    """The unit's newest working copy. Terragrunt leaves those of earlier sources behind."""
    download_dir = unit and unit.settings.at("download_dir").data
    cache = (
        env.get("TG_DOWNLOAD_DIR")
        or env.get("TERRAGRUNT_DOWNLOAD")
        or (download_dir if isinstance(download_dir, str) else CACHE)
    )
    digest = hashlib.sha1(os.fsencode(folder), usedforsecurity=False).digest()
    cache_dir = Path(os.path.realpath(folder / cache))
    home = cache_dir / base64.urlsafe_b64encode(digest).decode().rstrip("=")
    is_redirected = any(map(env.get, _REDIRECTS))
    inner = unit.source.inner if unit and not is_redirected else None
    # A unit that is reached through a symbolic link has its copies under another hash.
    packages = list(home.glob("*/") if cache != CACHE or home.is_dir() else cache_dir.glob("*/*/"))
    found = [(time, package, run_folder) for package in packages for time, run_folder in _run_folders(package, inner)]
    _, package, run_folder = max(found, default=(0, home / "none", home / "none" / (inner or "")))
    data_dir_name = env.get("TF_DATA_DIR") or ".terraform"
    has_no_source = unit and not is_redirected and unit.source.package == folder
    if not found and has_no_source and _was_run_in(folder, data_dir_name):
        run_folder = folder  # as Terragrunt does before 1.0
    disk = Disk()
    added = {*disk.names(folder), *(name for name in disk.names(run_folder) if is_generated(run_folder / name))}
    data_dir = Path(os.path.normpath(run_folder / data_dir_name))
    return WorkingCopy(package, run_folder, data_dir, frozenset(added), is_redirected)


def _run_folders(package: Path, inner: str | None) -> Iterator[tuple[int, Path]]:
    manifests = package.rglob(_MANIFEST) if inner is None else [package / inner / _MANIFEST]
    for manifest in manifests:
        if manifest.is_file():
            yield manifest.stat().st_mtime_ns, manifest.parent
            return


def _was_run_in(folder: Path, data_dir_name: str) -> bool:
    return any((folder / name).exists() for name in (data_dir_name, "terraform.tfstate", "terraform.tfstate.d"))


def is_generated(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(SIGNATURE)) == SIGNATURE
    except OSError:
        return False
