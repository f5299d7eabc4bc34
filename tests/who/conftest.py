import os
from unittest import mock

import pytest

from tests import builders
from tests.who.logs import Clouds, serving
from tfsift.workspace.who import aws, google


@pytest.fixture(autouse=True)
def clouds(monkeypatch):
    monkeypatch.setattr(aws, "PAUSE", 0.001)
    monkeypatch.setattr(google, "PAUSE", 0.001)
    with serving(found := Clouds()) as env, mock.patch.dict(os.environ, env, clear=True):
        yield found


@pytest.fixture
def who(tmp_path):
    """Reviews some resources, and looks up their drift."""

    def review(*resources, files=None, **plan):
        project, file = builders.project(tmp_path, builders.plan(*resources, **plan), files)
        return project.who(project.review(file))

    return review
