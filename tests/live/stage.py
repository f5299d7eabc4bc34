"""A configuration in a scratch git repository, with mock clouds of its own."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from tests.live import mocks, providers, servers, tools
from tests.live.changes import Changes, planned
from tests.live.tools import Failed

CASES = Path(__file__).resolve().parents[1] / "cases"
_IGNORED = ".terraform*\n.terragrunt*\n*.tfstate*\n"


class Stage:
    """On entry: applied on `main`, changed from outside, edited on the branch `change`, and planned.

    `source` is a case folder (see docs/testing.md) or a dict of its files, in which config/ may be left out of a name.
    With `apply=False` it is only committed and initialised: enough for `validate` on providers that have no mock.
    """

    scratch: Path
    root: Path
    """The repository. It is also the root module, unless the case names `roots`."""
    plan_file: Path
    """The first plan as JSON, for a case with one root."""
    saved_plan: Path
    """The same plan as the binary saved it."""
    env: dict[str, str]

    def __init__(
        self,
        source: Path | Mapping[str, str | bytes],
        binary: str = "terraform",
        *,
        apply: bool = True,
        whole_providers: bool = False,
    ):
        self.binary = binary
        self._files = _read_case(source) if isinstance(source, Path) else _as_case(source)
        self._apply = apply
        self._whole_providers = whole_providers or providers.wants_whole_providers()
        self.spec: dict[str, Any] = tomllib.loads(self._files.get("case.toml", b"").decode())
        self.roots: list[str] = self.spec.get("roots", ["."])
        self.printed: dict[str, str] = {}
        """What the binary printed for each root's first plan."""

    def __enter__(self) -> Self:
        tools.install()
        with ExitStack() as stack:
            self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tfsift-live-"))).resolve()
            self.root = self.scratch / "config"
            self.plan_file = self.scratch / "plan.json"
            self.saved_plan = self.scratch / "saved.tfplan"
            has_aws = any(b'"aws_' in content for content in self._files.values())
            clouds = mocks.clouds(self._home(), aws=has_aws, kubernetes=self.spec.get("kubernetes", False))
            self.env = stack.enter_context(clouds) | self._settings()
            for name in self.spec.get("servers", ()):
                self.env |= stack.enter_context(servers.running(name))
            self._initialise()
            if self._apply:
                self.deploy()
                self.disturb()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def deploy(self) -> None:
        """Applies the configuration as it stood before the author's edits."""
        for root in self.roots:
            self.terraform("apply", "-auto-approve", root=root)

    def disturb(self) -> None:
        """Lets the other owner act, commits the merged and the proposed work, and makes the first plan."""
        self.outside("act")
        self._lay("base/", self.root)
        self.commit("Merged")
        self.run("git", "switch", "-qc", "change")
        self._lay("config/", self.root)
        self.commit("Proposed")
        self.run("git", "tag", "staged")
        self.get_modules()
        for root in self.roots:
            self.printed[root] = self.terraform("plan", "-out", self.saved_plan, root=root)
        if self.roots == ["."]:
            self.plan_file.write_text(json.dumps(self._show(self.saved_plan, "."), indent=1) + "\n")

    def reset(self) -> None:
        """Undoes every edit and commit since staging, and all that tfsift stored. State and clouds stay as they are."""
        self.run("git", "reset", "-q", "--hard", "staged")
        self.run("git", "clean", "-qfd")
        self.run("git", "clean", "-qfdx", ":(glob)**/.tfsift/**")
        self.get_modules()

    def get_modules(self) -> None:
        for root in self.roots:
            self.terraform("get", root=root)

    def commit(self, message: str, folder: Path | None = None) -> None:
        author = ("-c", "user.name=stage", "-c", "user.email=stage@example.com")
        self.run("git", "init", "-qb", "main", cwd=folder)
        self.run("git", "add", "-A", cwd=folder)
        self.run("git", *author, "commit", "-q", "--allow-empty", "-m", message, cwd=folder)

    def attempt(
        self, *command: str | Path, cwd: Path | None = None, ok: tuple[int, ...] = (0,)
    ) -> subprocess.CompletedProcess[str]:
        """Runs a command in the repository. Raises Failed on an exit status not in `ok`."""
        done = subprocess.run(
            command,
            cwd=cwd or self.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=1200,
        )
        if done.returncode not in ok or "unrecognized arguments" in done.stderr.lower():
            output = done.stderr.strip() or done.stdout.strip()
            raise Failed(f"`{shlex.join(map(str, command))}` exited {done.returncode}:\n{output[-4000:]}")
        return done

    def run(self, *command: str | Path, cwd: Path | None = None, ok: tuple[int, ...] = (0,)) -> str:
        """The standard output of `attempt`."""
        return self.attempt(*command, cwd=cwd, ok=ok).stdout

    def terraform(self, verb: str, *arguments: str | Path, root: str = ".", ok: tuple[int, ...] = (0,)) -> str:
        """Runs the stage's binary, which may be tofu, and through Terragrunt if the case says so."""
        runner = ["terragrunt", "run", "--tf-forward-stdout", "--"] if self.spec.get("terragrunt") else [self.binary]
        return self.run(*runner, verb, "-no-color", *arguments, cwd=self.root / root, ok=ok)

    def tfsift(self, *arguments: str | Path, ok: tuple[int, ...] = (0,)) -> str:
        return self.run("tfsift", *arguments, ok=ok)

    def outside(self, step: str) -> None:
        """Calls a function of outside.py, with boto3 and other_owner at hand."""
        script = self.scratch / "outside.py"
        if script.exists():
            code = "import runpy, sys; sys.path.append(sys.argv[1]); runpy.run_path(sys.argv[2])[sys.argv[3]]()"
            self.run(tools.PYTHON, "-c", code, Path(__file__).parent, script, step)

    def plan(self, root: str = ".") -> dict[str, Any]:
        """Plans one root again. The first plan stays as it is."""
        self.terraform("plan", "-out", self._latest_plan(root), root=root)
        return self._show(self._latest_plan(root), root)

    def changes(self) -> Changes:
        """Plans every root again, and sums up the result as a case's `remains` does."""
        plans = {root: planned(self.plan(root)) for root in self.roots}
        return {qualified(root, address): what for root, plan in plans.items() for address, what in plan.items()}

    def apply(self) -> None:
        """Applies each root's latest plan."""
        for root in self.roots:
            latest = self._latest_plan(root)
            self.terraform("apply", latest if latest.exists() else self.saved_plan, root=root)

    def unformatted(self) -> set[str]:
        return set(self.run(self.binary, "fmt", "-check", "-recursive", ok=(0, 3)).splitlines())

    def _latest_plan(self, root: str) -> Path:
        return self.scratch / f"latest-{self.roots.index(root)}.tfplan"

    def _show(self, saved: Path, root: str) -> dict[str, Any]:
        return dict(json.loads(self.terraform("show", "-json", saved, root=root)))

    def _home(self) -> Path:
        (self.scratch / "home").mkdir()
        return self.scratch / "home"

    def _settings(self) -> dict[str, str]:
        path = [tools.TOOLS / "bin", Path(sys.executable).parent, os.environ["PATH"]]
        whole = self._whole_providers
        mirror = providers.whole(self.scratch) if whole else providers.quick(self.scratch, self._files.values())
        return mirror | {
            "PATH": os.pathsep.join(map(str, path)),
            "TFSIFT_BINARY": self.binary,
            "TF_INPUT": "0",
            "TG_TF_PATH": self.binary,
            "TG_NON_INTERACTIVE": "true",
            "CHECKPOINT_DISABLE": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"url.file://{self.scratch}/remote/.insteadOf",
            "GIT_CONFIG_VALUE_0": "https://git.example.com/",
        }

    def _initialise(self) -> None:
        if "outside.py" in self._files:
            (self.scratch / "outside.py").write_bytes(self._files["outside.py"])
        self._lay("remote/", self.scratch / "remote")
        for module in self.scratch.glob("remote/*"):
            self.commit("Release", module)
            self.run("git", "tag", "v1.0.0", cwd=module)
        self._lay("config/", self.root)
        self._lay("applied/", self.root)
        (self.root / ".gitignore").write_text(_IGNORED)
        self.commit("Applied")
        for root in self.roots:
            self.terraform("init", root=root)

    def _lay(self, prefix: str, target: Path) -> None:
        for name, content in self._files.items():
            if name.startswith(prefix):
                file = target / name.removeprefix(prefix)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)


def qualified(root: str, address: str) -> str:
    return address if root == "." else f"{root}:{address}"


def _read_case(folder: Path) -> dict[str, bytes]:
    if not (folder / "config").is_dir():
        raise Failed(f"{folder} is not a case: it has no config folder.")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def _as_case(files: Mapping[str, str | bytes]) -> dict[str, bytes]:
    case = {}
    for name, content in files.items():
        is_placed = name in ("outside.py", "case.toml") or name.startswith(("config/", "applied/", "base/", "remote/"))
        case[name if is_placed else f"config/{name}"] = content.encode() if isinstance(content, str) else content
    return case
