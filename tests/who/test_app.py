"""The app's key for the lookup."""

from tests.app.driving import app_for, driven, using
from tests.builders import plan, project
from tests.who.logs import PERSON, tagging
from tests.who.test_aws import SOURCE, vpc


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
