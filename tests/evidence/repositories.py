"""Git repositories with a given past."""

import json
import os
import subprocess

from tests.builders import plan, write_files
from tfsift import Project

_ENV = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_AUTHOR_DATE": "2024-03-02T10:00:00Z", "PATH": os.environ["PATH"]}


class Repository:
    def __init__(self, folder, *pasts):
        self.folder = folder / "repo"
        self.folder.mkdir()
        self.git("init", "-q", "-b", "main")
        self.commit({"README.md": "", ".gitignore": ".terraform/\n"})
        self.commits = [self.commit(files) for files in pasts]

    def git(self, *words):
        command = ["git", "-c", "user.name=team", "-c", "user.email=team@example.com", *words]
        return subprocess.run(command, cwd=self.folder, env=_ENV, check=True, capture_output=True, text=True).stdout

    def write(self, files):
        """`files` is main.tf's text, or texts by name; None deletes a file."""
        files = {"main.tf": files} if isinstance(files, str) else files
        write_files(self.folder, {name: text for name, text in files.items() if text is not None})
        for name in (name for name, text in files.items() if text is None):
            (self.folder / name).unlink()

    def commit(self, files, subject="Work"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD").strip()

    def review(self, *resources, root=".", **more):
        (self.folder.parent / "plan.json").write_text(json.dumps(plan(*resources, **more)))
        return Project(self.folder / root).review(self.folder.parent / "plan.json")

    def row(self, *resources, **more):
        """The last resource's only row."""
        (row,) = (one for one in self.review(*resources, **more).changes if one.address == resources[-1]["address"])
        return row
