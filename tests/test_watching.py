"""The watcher, with a script in place of terraform."""

import json
import queue
import shutil
import time
from pathlib import Path

import pytest

from tests.app.fake_terraform import FakeTerraform, is_alive, wait_for
from tests.builders import plan, resource, write_files
from tfsift import Project, Review, TfsiftError
from tfsift.workspace.watching import Planning, Watcher

FILES = {
    "root/main.tf": 'resource "aws_vpc" "main" {}\n\nmodule "shared" {\n  source = "../shared"\n}\n',
    "shared/main.tf": "# empty\n",
    "root/.terraform/modules/other/main.tf": "",
    "vars/prod.tfvars": "",
}
PLAN = plan(resource("aws_vpc.main", None, {"id": "a"}))
LONGER_THAN_A_BURST = 0.7


class Watching:
    def __init__(self, folder, plan_file=None, arguments=()):
        write_files(folder, FILES)
        self.folder, self.fake, self._events = folder, FakeTerraform(folder, PLAN), queue.Queue()
        project = Project(folder / "root", str(self.fake.path), ["-var-file=../vars/prod.tfvars", *arguments])
        self.watcher = Watcher(project, self._events.put, plan_file)

    def outcome(self):
        while isinstance(event := self._events.get(timeout=60), Planning):
            pass
        return event

    def save(self, name, comment):
        (self.folder / name).write_text(f"{FILES.get(name, '')}# {comment}\n")

    def plans_once_quiet(self):
        time.sleep(LONGER_THAN_A_BURST)
        return len(self.fake.runs)


@pytest.fixture
def watching(tmp_path):
    watched = Watching(tmp_path)
    watched.watcher.start()
    try:
        assert isinstance(watched.outcome(), Review)
        yield watched
    finally:
        watched.watcher.stop()


@pytest.mark.parametrize("name", ["root/main.tf", "root/new.tf", "shared/main.tf", "vars/prod.tfvars"])
def test_saves_by_rename_plan_again_every_time(watching, name):
    for number in range(2):
        swap = watching.folder / f"{name}.swp"
        swap.write_text(f"{FILES.get(name, '')}# {number}\n")
        swap.replace(watching.folder / name)
        assert isinstance(watching.outcome(), Review)
    assert len(watching.fake.runs) == 3


@pytest.mark.parametrize("is_seen_missing", [False, True])
def test_a_folder_that_is_made_again_is_still_watched(watching, is_seen_missing):
    def wait_for_plan_of(comment):
        write_files(watching.folder, {"shared/main.tf": f"# {comment}\n"})
        while comment not in str([file.data for file in sources(watching.outcome())]):
            pass

    def sources(review):
        return review.context.configuration.calls[-1].module.sources

    shutil.rmtree(watching.folder / "shared")
    if is_seen_missing:
        watching.outcome()
    wait_for_plan_of("switched")
    time.sleep(LONGER_THAN_A_BURST)
    wait_for_plan_of("saved")


def test_with_out_the_file_holds_the_plan_of_the_last_save(tmp_path):
    watched = Watching(tmp_path, arguments=["-out=tfplan"])
    watched.watcher.start()
    try:
        watched.outcome()
        watched.fake.plans(later := plan(resource("aws_vpc.main", None, {"id": "b"})))
        watched.save("root/main.tf", "edit")
        watched.outcome()
    finally:
        watched.watcher.stop()
    assert json.loads((tmp_path / "root/tfplan").read_text()) == later


def test_other_files_and_saves_that_change_nothing_start_no_plan(watching):
    for name in ("terraform.tfstate", "notes.md", ".terraform/modules/other/main.tf", ".tfsift.toml"):
        watching.save(f"root/{name}", "noise")
    (watching.folder / "root/main.tf").touch()
    assert watching.plans_once_quiet() == 1


def test_a_burst_during_a_plan_gives_exactly_one_more(watching):
    watching.fake.hold()
    watching.watcher.plan_again()
    wait_for(lambda: len(watching.fake.runs) == 2)
    for number in range(10):
        watching.save("root/main.tf", number)
        watching.watcher.plan_again()
    watching.fake.release()
    assert [type(watching.outcome()) for _ in range(2)] == [Review, Review]
    assert watching.plans_once_quiet() == 3


def test_a_failure_is_told_and_a_repair_plans_again(watching):
    watching.fake.fails("Module not installed")
    watching.watcher.plan_again()
    error = watching.outcome()
    assert isinstance(error, TfsiftError)
    assert "main.tf:3: Module not installed" in error.cause
    assert "terraform init" in error.next_step
    watching.fake.plans(PLAN)
    watching.save("root/main.tf", "repaired")
    assert isinstance(watching.outcome(), Review)


def test_stopping_during_a_plan_leaves_no_process_or_file(watching):
    watching.fake.hold()
    watching.watcher.plan_again()
    wait_for(lambda: len(watching.fake.runs) == 2)
    watching.watcher.stop()
    pid, out = watching.fake.runs[-1]
    assert not is_alive(pid)
    assert not Path(out).parent.exists()


def test_a_plan_file_is_read_again_and_runs_nothing(tmp_path):
    file = tmp_path / "plan.json"
    file.write_text(json.dumps(PLAN))
    watching = Watching(tmp_path, file)
    watching.watcher.start()
    try:
        assert len(watching.outcome().changes) == 1
        (tmp_path / "next.json").write_text(json.dumps(plan()))
        (tmp_path / "next.json").replace(file)
        assert watching.outcome().changes == ()
    finally:
        watching.watcher.stop()
    assert watching.fake.runs == []


def test_a_newer_save_cancels_a_plan_that_is_out_of_date(tmp_path):
    watching = Watching(tmp_path, arguments=["-target=aws_vpc.main"])  # so that its refresh serves no later plan
    watching.fake.hold()
    watching.watcher.start()
    try:
        wait_for(lambda: len(watching.fake.runs) == 1)
        watching.save("root/main.tf", "newer")
        wait_for(lambda: len(watching.fake.runs) >= 2)
        assert not is_alive(watching.fake.runs[0][0])
        watching.fake.release()
        assert isinstance(watching.outcome(), Review)
    finally:
        watching.watcher.stop()


def test_a_variable_file_that_the_environment_names_is_followed(tmp_path, monkeypatch):
    monkeypatch.setenv("TF_CLI_ARGS_plan", "-var-file ../more/extra.tfvars")
    write_files(tmp_path, {"more/extra.tfvars": ""})
    watching = Watching(tmp_path)
    watching.watcher.start()
    try:
        watching.outcome()
        watching.save("more/extra.tfvars", "edited")
        wait_for(lambda: len(watching.fake.runs) == 2)
    finally:
        watching.watcher.stop()
