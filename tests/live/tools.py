"""Installs the binaries, the providers, the servers, moto and the CI runners into $TFSIFT_LAB."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from filelock import FileLock

LAB = Path(os.environ.get("TFSIFT_LAB") or Path.home() / ".cache/tfsift-lab").absolute()
TOOLS = LAB / "tools"
PLUGINS = TOOLS / "plugins"
CACHE = LAB / "cache"
VENV = LAB / "venv"
PYTHON = VENV / "bin/python"
RUNNERS = LAB / "pipelines"
"""A prefix of their own, as they bring a git and a Node that the other tests must not get."""
GITLAB_CI_LOCAL = RUNNERS / "npm/node_modules/gitlab-ci-local"
TOP = Path(__file__).parents[2]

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
RUNNER_PACKAGES = {"act": "0.2.87", "actionlint": "1.7.12", "gitea": "1.25.5", "nodejs": "22.22.3", "rsync": "3.4.4"}
GITLAB_CI_LOCAL_VERSION = "4.75.1"


class Failed(Exception):
    """A tool is missing, a command failed or a result is not the expected one."""


def install() -> None:
    """Adds whatever is missing; takes milliseconds when nothing is."""
    LAB.mkdir(parents=True, exist_ok=True)
    with FileLock(LAB / "install.lock"):
        CACHE.mkdir(exist_ok=True)
        _install_packages(TOOLS, PACKAGES)
        _link_providers()
        _install_libraries()
        install_runners()


def install_runners() -> None:
    _install_packages(RUNNERS, RUNNER_PACKAGES)
    _install_gitlab_ci_local()
    _download_wheels()


def _install_packages(prefix: Path, packages: dict[str, str]) -> None:
    records = prefix / "conda-meta"
    if all(any(records.glob(f"{name}-{version}-*.json")) for name, version in packages.items()):
        return
    if not shutil.which("micromamba"):
        raise Failed(
            "The live tests install Terraform, OpenTofu and the providers with micromamba, which is not on PATH. "
            "Install micromamba and try again. `make test` does not need it."
        )
    verb = "install" if records.is_dir() else "create"
    pins = [f"{name}={version}" for name, version in packages.items()]
    _run("micromamba", verb, "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", *pins)


def _link_providers() -> None:
    registry = PLUGINS / "registry.terraform.io"
    # The package files this provider under hashicorp, which is not its publisher.
    _link_files(registry / "hashicorp/postgresql", registry / "cyrilgdn/postgresql")
    # OpenTofu looks under its own registry's name and does not follow a symlink there.
    _link_files(registry, PLUGINS / "registry.opentofu.org")


def _link_files(source: Path, target: Path) -> None:
    for file in source.rglob("terraform-provider-*"):
        link = target / file.relative_to(source)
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


def _install_gitlab_ci_local() -> None:
    record = GITLAB_CI_LOCAL / "package.json"
    if not record.exists() or json.loads(record.read_text())["version"] != GITLAB_CI_LOCAL_VERSION:
        flags = [f"--prefix={RUNNERS}/npm", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        env = os.environ | {"PATH": f"{RUNNERS / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        _run(RUNNERS / "bin/npm", "install", *flags, f"gitlab-ci-local@{GITLAB_CI_LOCAL_VERSION}", env=env)


def _requirements() -> list[str]:
    project = tomllib.loads((TOP / "pyproject.toml").read_text())
    return [*project["project"]["dependencies"], *project["build-system"]["requires"]]


def wheels() -> Path:
    """A folder with all that pip needs to build and install this checkout."""
    versions = repr((sys.version_info[:2], _requirements(), (TOP / "constraints.txt").read_text()))
    return LAB / "wheels" / hashlib.sha256(versions.encode()).hexdigest()[:12]


def _download_wheels() -> None:
    if not wheels().is_dir():
        unfinished = wheels().with_suffix(".part")
        flags = ["--quiet", "--disable-pip-version-check", f"-c{TOP}/constraints.txt", f"--wheel-dir={unfinished}"]
        _run(sys.executable, "-m", "pip", "wheel", *flags, *_requirements())
        unfinished.rename(wheels())


def _run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    if status := subprocess.run(command, env=env).returncode:
        raise Failed(f"Installing into {LAB} failed: {Path(command[0]).name} exited {status}. Its output is above.")
