"""What real saved plans record, and that the one which `-out` keeps can be applied."""

import zipfile

import pytest

from tests.live.stage import Stage
from tfsift.workspace.plan_header import PlanHeader, read_header

pytestmark = pytest.mark.live
SOURCE = 'resource "terraform_data" "a" {}\nresource "terraform_data" "b" {}\n'


@pytest.mark.parametrize(("binary", "option"), [("terraform", "-target"), ("tofu", "-target"), ("tofu", "-exclude")])
def test_out_keeps_a_plan_that_tells_its_workspace_and_can_be_applied(binary, option):
    def header():
        with zipfile.ZipFile(stage.root / "kept") as archive:
            return read_header(archive.read("tfplan"))

    with Stage({"main.tf": SOURCE}, binary, apply=False) as stage:
        stage.run(binary, "workspace", "new", "prod")
        assert "is partial" in stage.tfsift("check", "--", "-out=kept", f"{option}=terraform_data.a", ok=(2,))
        assert header() == PlanHeader("prod", is_targeted=True)
        assert "1 added" in stage.terraform("apply", "kept")
        stage.terraform("plan", "-out=kept", "-replace=terraform_data.a")
        assert header() == PlanHeader("prod")
