"""The command as a process, with and without a terminal."""

import fcntl
import os
import pty
import select
import signal
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from tests.app.driving import example, tagged
from tests.app.fake_terraform import FakeTerraform, is_alive, wait_for
from tests.builders import project

TFSIFT = [sys.executable, "-m", "tfsift_tui"]


class Terminal:
    def __init__(self, folder, *arguments, stdin=None):
        self.scratch = folder / "tmp"
        self.scratch.mkdir()
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (30, 120))
        self.output = b""
        self.process = subprocess.Popen(
            [*TFSIFT, *arguments],
            stdin=stdin or slave,
            stdout=slave,
            stderr=slave,
            env=os.environ | {"TERM": "xterm", "TMPDIR": str(self.scratch)},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def _read(self):
        while self.master and select.select([self.master], [], [], 0)[0]:
            try:
                data = os.read(self.master, 65536)
            except OSError:
                return
            if not data:
                return
            self.output += data

    def expect(self, text):
        wait_for(lambda: self._read() or text.encode() in self.output)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def hang_up(self):
        if self.master:
            os.close(self.master)
        self.master = None

    def status(self):
        wait_for(lambda: self._read() or self.process.poll() is not None)
        self._read()
        return self.process.returncode


def test_without_a_terminal_it_prints_the_report_and_loads_no_textual():
    done = subprocess.run([sys.executable, "-X", "importtime", *TFSIFT[1:], "demo"], capture_output=True, text=True)
    assert done.returncode == 0
    assert "From this branch" in done.stdout
    assert "textual" not in done.stderr


def test_the_demo_writes_to_a_copy_and_removes_it(tmp_path):
    with Terminal(tmp_path, "demo") as terminal:
        terminal.expect("From this branch")
        terminal.type("Swy")
        terminal.expect("U takes that back")
        assert "ignore_tags" in next(terminal.scratch.rglob("demo/providers.tf")).read_text()
        terminal.type("q")
        assert terminal.status() == 0
    assert list(terminal.scratch.iterdir()) == []


def test_the_keyboard_works_after_a_piped_plan(tmp_path):
    opened, plan_file = example(tmp_path)
    with plan_file.open() as piped, Terminal(tmp_path, "-C", opened.root, "-", stdin=piped) as terminal:
        terminal.expect("Changed in the source")
        terminal.type("q")
        assert terminal.status() == 0


def test_a_bad_plan_is_exit_1_with_the_message(tmp_path):
    (tmp_path / "plan.json").write_text("{")
    with Terminal(tmp_path, "-C", tmp_path, tmp_path / "plan.json") as terminal:
        assert terminal.status() == 1
        assert b"plan.json" in terminal.output.rpartition(b"tfsift: ")[2]


@pytest.mark.parametrize("command", ["review", "watch"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_plan_leaves_no_process_or_file(tmp_path, command, number):
    opened, _ = project(tmp_path, *tagged(1))
    fake = FakeTerraform(tmp_path, {})
    fake.hold()
    with Terminal(tmp_path, command, "-C", opened.root, "--binary", fake.path) as terminal:
        try:
            terminal.expect("reading aws_vpc.n0")
            terminal.hang_up() if number is signal.SIGHUP else terminal.process.terminate()
            assert terminal.status() == 128 + number
            [(pid, out)] = fake.runs
            assert not is_alive(pid)
            assert not Path(out).parent.exists()
        finally:
            fake.release()


def test_it_ends_with_its_terminal_although_the_parent_keeps_the_hang_up(tmp_path, monkeypatch):
    parent = ["sh", "-c", 'trap : HUP; "$@"; exit $?', "sh"]
    monkeypatch.setattr(sys.modules[__name__], "TFSIFT", [*parent, *TFSIFT])
    with Terminal(tmp_path, "demo") as terminal:
        terminal.expect("From this branch")
        terminal.hang_up()
        assert terminal.status() == 128 + signal.SIGHUP
    assert list(terminal.scratch.iterdir()) == []


def test_a_plan_of_another_configuration_is_exit_1_with_the_message(tmp_path):
    opened, plan_file = project(tmp_path, tagged(3)[0], 'resource "aws_sqs_queue" "other" {}\n')
    with Terminal(tmp_path, "-C", opened.root, plan_file) as terminal:
        assert terminal.status() == 1
        assert b"is from another configuration" in terminal.output.rpartition(b"tfsift: ")[2]


def test_the_editor_gets_the_terminal_and_its_edit_is_noticed(tmp_path, monkeypatch):
    opened, plan_file = example(tmp_path)
    monkeypatch.setenv("VISUAL", """sh -c 'echo "# at $0" >> "$1"'""")
    with Terminal(tmp_path, "-C", opened.root, plan_file) as terminal:
        terminal.expect("Changed in the source")
        terminal.type("ne")
        terminal.expect("The source has changed")
    assert (opened.root / "compute.tf").read_text().endswith("# at +30\n")


def test_a_terminal_without_the_signs_gets_plain_ones(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    with Terminal(tmp_path, "demo") as terminal:
        terminal.expect("keeps the object")
    assert b"-----" in terminal.output
    assert b"\\u2" not in terminal.output


def test_a_closed_standard_output_is_no_crash(tmp_path):
    opened, plan_file = example(tmp_path)
    command = ["sh", "-c", '"$@" >&-', "sh", *TFSIFT, "check", "-C", opened.root, plan_file]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "")


@pytest.mark.parametrize("key", ["q", "\x03"])
def test_quitting_does_not_wait_for_work_that_never_ends(tmp_path, monkeypatch, key):
    endless = "import sys, threading, tfsift.session as s, tfsift_tui.cli as cli\n"
    endless += "s.Session.suggestions = lambda *_: threading.Event().wait()\nsys.exit(cli.main())"
    monkeypatch.setattr(sys.modules[__name__], "TFSIFT", [sys.executable, "-c", endless])
    with Terminal(tmp_path, "demo") as terminal:
        terminal.expect("keeps the object")
        terminal.type("S")
        terminal.expect("Finding suggestions")
        terminal.type(key)
        assert terminal.status() == 0
