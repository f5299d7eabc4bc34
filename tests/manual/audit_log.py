"""The mock of CloudTrail behind the examples that pass `--who`."""

import contextlib
import json

from tests.manual.examples import RECORDINGS
from tests.who.logs import CONFIG, PERSON, Clouds, call, serving, tagging


@contextlib.contextmanager
def audit_log(walk, env):
    """Yields the environment for a walk. In the example `tags`, a person tagged the VPC and a service the rest."""
    if walk.page.stem != "who":
        yield env
        return
    plan = json.loads(min((RECORDINGS / walk.example).glob("*.json")).read_text())
    live = {resource["type"]: resource["change"]["before"] for resource in plan["resource_changes"]}
    clouds, tags = Clouds(), {"BackupPlan": "daily"}
    clouds.account = live["aws_vpc"]["arn"].split(":")[4]
    clouds.records = [
        tagging(PERSON, live["aws_vpc"]["id"], "BackupPlan", "daily"),
        call(CONFIG, "ecr:TagResource", {"resourceArn": live["aws_ecr_repository"]["arn"], "tags": tags}),
        call(CONFIG, "logs:TagLogGroup", {"logGroupName": live["aws_cloudwatch_log_group"]["name"], "tags": tags}),
    ]
    with serving(clouds, env) as with_mock:
        yield with_mock
