"""Writes under real faults: a kill, a file size limit, a read-only file, and a second instance."""

import json
import subprocess
import sys
import tempfile

import pytest

from tests.builders import foreign_tag, here, plan, project, write_files
from tfsift import Project, TfsiftError
from tfsift.session import RootSet
from tfsift.workspace.disk import scratch_folder

TAG = 'tags["Backup"]'
NAMES = "abcdef"


def source(name, padding=0):
    return f'# {"x" * padding}\nresource "aws_vpc" "{name}" {{\n}}\n'


def tree(root):
    return {
        str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file() and ".tfsift/" not in str(p)
    }


@pytest.fixture
def opened(tmp_path):
    files = {f"{name}.tf": source(name, 9000 if name == "f" else 0) for name in NAMES}
    return project(tmp_path, plan(*(foreign_tag(f"aws_vpc.{name}") for name in NAMES)), files)


def write_all(opened):
    review = opened[0].review(opened[1])
    opened[0].write(review, review.patch(here(f"aws_vpc.{name}", TAG) for name in NAMES))


def command(opened, *words, setup=""):
    """The real command in a process of its own, after `setup` has run there."""
    code = f"import os, sys\nfrom tfsift_tui.cli import main\n{setup}\nsys.exit(main(sys.argv[1:]))"
    return subprocess.Popen(
        [sys.executable, "-B", "-c", code, *map(str, words), "-C", opened[0].root], stderr=subprocess.PIPE, text=True
    )


def patch_words(opened, names=NAMES):
    return [
        "patch",
        opened[1],
        "--write",
        *(word for name in names for word in ("--ignore-here", f"aws_vpc.{name}", TAG)),
    ]


def killed_at(event, count):
    """SIGKILL when the process does `event` to a .tf file for the `count`th time."""
    return (
        "seen = []\n"
        "def hook(name, args):\n"
        f"    if name == {event!r} and '.tf.' in str(args[0]):\n"
        "        seen.append(1)\n"
        f"        if len(seen) == {count}: os.kill(os.getpid(), 9)\n"
        "sys.addaudithook(hook)"
    )


def test_modes_and_links_are_kept_and_undo_works_after_a_restart(opened):
    root = opened[0].root
    (root / "shared").mkdir()
    (root / "a.tf").rename(root / "shared/a.txt")
    (root / "a.tf").symlink_to("shared/a.txt")
    (root / "b.tf").chmod(0o640)
    before = tree(root)
    write_all(opened)
    assert (root / "a.tf").is_symlink()
    assert TAG in (root / "shared/a.txt").read_text()
    assert (root / "b.tf").stat().st_mode & 0o777 == 0o640
    assert len(Project(root).undo()) == len(NAMES)
    assert tree(root) == before
    with pytest.raises(TfsiftError, match="no write to undo"):
        Project(root).undo()


def test_undo_refuses_to_lose_a_later_edit(opened):
    write_all(opened)
    (opened[0].root / "c.tf").write_text("# mine\n")
    before = tree(opened[0].root)
    with pytest.raises(TfsiftError, match=r"c\.tf has been edited"):
        opened[0].undo()
    assert tree(opened[0].root) == before


@pytest.mark.parametrize(
    ("disturb", "message"),
    [
        (lambda file: file.write_text(source("e", 1)), "has changed since"),
        (lambda file: file.chmod(0o444), "is read-only"),
    ],
)
def test_one_file_in_the_way_stops_all(opened, disturb, message):
    review = opened[0].review(opened[1])
    patch = review.patch(here(f"aws_vpc.{name}", TAG) for name in NAMES)
    disturb(opened[0].root / "e.tf")
    before = tree(opened[0].root)
    with pytest.raises(TfsiftError, match=rf"e\.tf {message}"):
        opened[0].write(review, patch)
    assert tree(opened[0].root) == before


@pytest.mark.parametrize(
    ("event", "count", "half_done"), [("open", 3, False), ("os.rename", 1, False), ("os.rename", 4, True)]
)
def test_a_killed_write_is_rolled_back_by_the_next_run(opened, event, count, half_done):
    root, before = opened[0].root, tree(opened[0].root)
    process = command(opened, *patch_words(opened), setup=killed_at(event, count))
    process.communicate()
    assert process.returncode == -9
    assert (TAG in (root / "a.tf").read_text(), TAG in (root / "f.tf").read_text()) == (half_done, False)
    opened[0].review(opened[1])
    assert opened[0].messages == ["An earlier write was cut short, and has been rolled back."]
    assert tree(root) == before


def test_with_many_roots_a_roll_back_names_the_file_that_it_had_to_leave(opened):
    root = opened[0].root
    command(opened, *patch_words(opened), setup=killed_at("os.rename", 4)).communicate()
    (root / "a.tf").write_text('provider "aws" {}\n')
    (message,) = RootSet.find(root).messages
    assert message.endswith("rolled back, except in a.tf, which changed since.")


def test_a_killed_undo_is_finished_by_the_next_run(opened):
    before = tree(opened[0].root)
    write_all(opened)
    process = command(opened, "undo", setup=killed_at("os.rename", 3))
    process.communicate()
    assert process.returncode == -9
    opened[0].review(opened[1])
    assert {name: data for name, data in tree(opened[0].root).items() if name.endswith(".tf")} == before


def test_running_out_of_room_half_way_changes_nothing(opened):
    """The kernel refuses to grow a file past the limit, as it does on a full disk. Only f.tf is that large."""
    before = tree(opened[0].root)
    limit = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (8000, 8000))"
    process = command(opened, *patch_words(opened), setup=limit)
    assert "file too large" in process.communicate()[1]
    assert process.returncode == 1
    assert tree(opened[0].root) == before


def test_instances_at_once_lose_none_of_each_others_writes(opened):
    before = tree(opened[0].root)
    processes = [command(opened, *patch_words(opened, name)) for name in "abcd"]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0] * 4
    assert [TAG in (opened[0].root / f"{name}.tf").read_text() for name in NAMES] == [True] * 4 + [False] * 2
    assert sorted(name for _ in range(4) for name in opened[0].undo()) == ["a.tf", "b.tf", "c.tf", "d.tf"]
    assert tree(opened[0].root) == before


def test_an_undo_record_cannot_reach_outside_the_repository(opened, tmp_path):
    write_all(opened)
    (record,) = (opened[0].root / ".tfsift").glob("undo-*")
    record.write_text(record.read_text().replace('"a.tf"', '"../plan.json"'))
    with pytest.raises(TfsiftError, match="outside the repository"):
        opened[0].undo()
    assert json.loads(opened[1].read_text())["resource_changes"]


def test_undo_records_hold_no_copy_of_the_source(opened):
    write_files(opened[0].root, {"a.tf": 'resource "aws_vpc" "a" {\n  password = "hunter2-x"\n}\n'})
    write_all(opened)
    (record,) = (opened[0].root / ".tfsift").glob("undo-*")
    assert {removed for file in json.loads(record.read_text())["files"] for _, _, removed in file["reverse"]} == {""}


def test_scratch_folders_are_private_and_swept_after_a_kill(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    code = "import os\nfrom tfsift.workspace.disk import scratch_folder\nwith scratch_folder(): os.kill(os.getpid(), 9)"
    subprocess.run([sys.executable, "-c", code], check=False)
    (left,) = tmp_path.iterdir()
    with scratch_folder() as first, scratch_folder():
        assert (left.exists(), first.exists()) == (False, True)
        assert first.parent.stat().st_mode & 0o777 == 0o700
    assert list(tmp_path.iterdir()) == []
