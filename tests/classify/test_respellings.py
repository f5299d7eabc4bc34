"""Two values of one meaning are noise only with evidence that no person respelled them."""

import pytest

from tests.classify.sketches import one_value, rows
from tfsift.classify.rule_input import RuleInput

NOISE = "noise equivalent"


def setting(text):
    return [{"name": "a", "value": text}, {"name": "b", "value": "1"}]


ONE_MEANING = [
    ("example_flag", "variations", [{"value": "6.048e+08"}], [{"value": "604800000"}]),
    ("example_job", "cpu", "1", "1000m"),
    ("example_job", "starts", "2024-01-01T00:00:00Z", "2024-01-01T01:00:00+01:00"),
    ("example_job", "every", "1m0s", "60s"),
    ("example_job", "pattern", "", None),
    ("example_board", "model", '{"a":1,"b":2}', '{ "b": 2, "a": 1 }'),
    ("aws_sfn_state_machine", "definition", '{"a":1,"b":2}', '{ "b": 2, "a": 1 }'),
    ("aws_elastic_beanstalk_environment", "setting", setting('{"a":1,"b":2}'), setting('{ "b": 2, "a": 1 }')[::-1]),
    ("aws_instance", "user_data", "#!/bin/sh\necho hi", "#!/bin/sh\necho hi\n"),
    ("aws_instance", "user_data", "#cloud-config\npackages:\n  - a\n", "#cloud-config\npackages:\n- a\n"),
]


@pytest.fixture
def untouched(monkeypatch):
    monkeypatch.setattr(RuleInput, "untouched", True)


@pytest.mark.parametrize(("kind", "name", "live", "config"), ONE_MEANING)
def test_one_meaning_alone_is_not_noise(tmp_path, kind, name, live, config):
    assert not one_value(tmp_path, kind, name, live, config).startswith("noise")


@pytest.mark.parametrize(("kind", "name", "live", "config"), ONE_MEANING)
def test_one_meaning_is_noise_if_nobody_edited_the_source(tmp_path, untouched, kind, name, live, config):
    assert one_value(tmp_path, kind, name, live, config) == NOISE


@pytest.mark.parametrize(
    ("kind", "name", "live", "config"),
    [
        ("example_cache", "engine_version", "1.1", "1.10"),
        ("example_file", "mode", "644", "0644"),
        ("example_job", "cpu", "1M", "1m"),
        ("example_board", "model", '{"a":[1,2]}', '{"a":[2,1]}'),
        ("example_user", "password", "1e3", "1000"),
        ("null_resource", "triggers", {"a": "60s"}, {"a": "1m"}),
    ],
)
def test_history_does_not_make_two_meanings_one(tmp_path, untouched, kind, name, live, config):
    assert not one_value(tmp_path, kind, name, live, config).startswith("noise")


def test_a_secret_document_is_never_equivalent(tmp_path, untouched):
    found = rows(tmp_path, "example_store", {"data": '{"a":1}'}, {"data": '{ "a": 1 }'}, sensitive={"data": True})
    assert found == {"data": "unsure rewritten"}


def test_drift_on_record_shows_who_respelled_it(tmp_path):
    config = '{ "a": 1 }'
    assert one_value(tmp_path, "example_board", "model", '{"a":1}', config, state=config) == NOISE
    assert one_value(tmp_path, "example_board", "model", '{"a":1}', config, state='{"a":2}') != NOISE
