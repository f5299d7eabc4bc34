"""The wheel holds all that tfsift needs away from its checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent


def test_the_wheel_has_every_file_and_runs_the_demo(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        packed = set(archive.namelist())
    files = [(top, file) for top in (ROOT / "core", ROOT / "tui") for file in top.rglob("*") if file.is_file()]
    assert {file.relative_to(top).as_posix() for top, file in files if file.suffix != ".pyc"} <= packed
    code = "import tfsift; from tfsift_tui.cli import main; print(tfsift.__file__); main(['demo'])"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path / "site", capture_output=True, text=True, check=True
    )
    assert done.stdout.startswith(str(tmp_path / "site"))
    assert "--ignore-globally" in done.stdout
