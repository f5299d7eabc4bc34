"""Installs the binaries, the providers, the servers and moto into $TFSIFT_LAB."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

LAB = Path(os.environ.get("TFSIFT_LAB") or Path.home() / ".cache/tfsift-lab").absolute()
TOOLS = LAB / "tools"
PLUGINS = TOOLS / "plugins"
CACHE = LAB / "cache"
VENV = LAB / "venv"
PYTHON = VENV / "bin/python"

BINARIES = ("terraform", "tofu")
LIBRARIES = {"moto[server]": "5.2.7", "grpcio": "1.86.1"}
PACKAGES = {
    "terraform": "1.15.5",
    "opentofu": "1.11.5",
    "terragrunt": "1.0.6",
    "etcd": "3.4.16",
    "kubernetes-client": "1.34.3",
    "kubernetes-server": "1.34.3",
    "consul": "1.7.3",
    "postgresql": "18.6",
    "vault": "1.21.4",
    "terraform-provider-aws": "6.46.0",
    "terraform-provider-azuread": "3.8.0",
    "terraform-provider-azurerm": "4.74.0",
    "terraform-provider-consul": "2.23.0",
    "terraform-provider-google": "7.33.0",
    "terraform-provider-kubernetes": "3.1.0",
    "terraform-provider-local": "2.9.0",
    "terraform-provider-postgresql": "1.26.0",
    "terraform-provider-random": "3.9.0",
    "terraform-provider-time": "0.14.0",
    "terraform-provider-vault": "5.9.0",
}


class Failed(Exception):
    """A tool is missing, a command failed or a result is not the expected one."""


def install() -> None:
    """Adds whatever is missing; takes milliseconds when nothing is."""
    LAB.mkdir(parents=True, exist_ok=True)
    with FileLock(LAB / "install.lock"):
        CACHE.mkdir(exist_ok=True)
        _install_packages()
        _share_providers_with_tofu()
        _install_libraries()


def _install_packages() -> None:
    records = TOOLS / "conda-meta"
    if all(any(records.glob(f"{name}-{version}-*.json")) for name, version in PACKAGES.items()):
        return
    if not shutil.which("micromamba"):
        raise Failed(
            "The live tests install Terraform, OpenTofu and the providers with micromamba, which is not on PATH. "
            "Install micromamba and try again. `make test` does not need it."
        )
    verb = "install" if records.is_dir() else "create"
    pins = [f"{name}={version}" for name, version in PACKAGES.items()]
    _run("micromamba", verb, "-qy", "-p", TOOLS, "-c", "conda-forge", *pins)


def _share_providers_with_tofu() -> None:
    # OpenTofu looks under its own registry's name and does not follow a symlink there.
    source = PLUGINS / "registry.terraform.io"
    for file in source.glob("*/*/*/*/*"):
        link = PLUGINS / "registry.opentofu.org" / file.relative_to(source)
        if not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(file)


def _install_libraries() -> None:
    if not PYTHON.exists():
        _run(sys.executable, "-m", "venv", "--clear", VENV)
    records = (f"lib/*/site-packages/{name.partition('[')[0]}-{pin}.dist-info" for name, pin in LIBRARIES.items())
    if not all(any(VENV.glob(record)) for record in records):
        pins = [f"{name}=={pin}" for name, pin in LIBRARIES.items()]
        _run(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *pins)


def _run(*command: str | Path) -> None:
    if status := subprocess.run(command).returncode:
        raise Failed(f"Installing into {LAB} failed: {Path(command[0]).name} exited {status}. Its output is above.")
