"""The app's key for the lookup."""

from tests.app.driving import app_for, driven, using
from tests.app.fake_terraform import FakeTerraform
from tests.builders import plan, project
from tests.who.logs import CONFIG, PERSON, tagging
from tests.who.test_aws import SOURCE, vpc
from tfsift import Project
from tfsift.session import Session
from tfsift_tui.app.application import SiftApp


def app_with_a_tag(tmp_path):
    return app_for(*project(tmp_path, plan(vpc(address="aws_vpc.main")), SOURCE % ""))


@driven
async def test_the_key_names_the_writer_and_warns_of_a_mark_on_a_persons_write(tmp_path, clouds):
    clouds.records = [tagging(PERSON, "vpc-1")]
    async with using(app_with_a_tag(tmp_path)) as user:
        await user.press("S")
        assert (len(user.marks), clouds.calls) == (1, [])
        await user.press("W")
        await user.until("Found who made 1 change")
        assert "Look again at 1 marked change" in user.words
        assert "Changed outside Terraform" in user.words
        assert "by admin/on-call" in user.app.state.overview.groups[0].title


@driven
async def test_a_denied_lookup_names_the_permission_and_the_review_goes_on(tmp_path, clouds):
    clouds.errors = ["AccessDeniedException"]
    async with using(app_with_a_tag(tmp_path)) as user:
        await user.press("W")
        await user.until("AccessDeniedException")
        await user.press("S")
        assert len(user.marks) == 1


@driven
async def test_watch_reads_the_log_again_after_each_refresh(tmp_path, clouds):
    document = plan(vpc(address="aws_vpc.main"))
    opened, _ = project(tmp_path, document, SOURCE % "")
    fake = FakeTerraform(tmp_path, document)
    clouds.records = [tagging(CONFIG, "vpc-1")]
    async with using(SiftApp(Session(Project(opened.root, str(fake.path)), who=True), watch=True)) as user:
        await user.until("Noise")
        clouds.records.insert(0, tagging(PERSON, "vpc-1"))
        await user.press("r")
        await user.until("admin/on-call")
        assert len(clouds.asked("LookupEvents")) == 2
