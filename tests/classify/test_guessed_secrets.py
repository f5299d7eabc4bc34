"""Secrets that nothing marks: told by the words of a name, by a neighbour or by their look. All are made up."""

import base64
import hashlib
import json
import random
import string

import pytest

from tests.builders import plan, resource, review
from tests.classify.test_masking import secrets_in
from tests.evidence.repositories import Repository
from tfsift import TfsiftError
from tfsift.overview.entry_lines import value_lines
from tfsift.secrets.credentials import MASK
from tfsift.secrets.hiding import Hider
from tfsift.secrets.masker import Secrets

RANDOM = "Zq7xT0pk9WvB3nLs8dYh"
HEX = "0f1e2d3c" * 4
BASE62 = string.ascii_letters + string.digits
UUID = "0b1f6471-1bf0-4dda-aec3-111122223333"
DIGEST = base64.b64encode(hashlib.sha256(b"a").digest()).decode()


def shown(value):
    """As a report shows it: hidden as a value, then searched again as a line."""
    secrets = secrets_in(resource("example_thing.a", value))
    return secrets.scrub(repr(Hider(secrets)(value)))


@pytest.mark.parametrize(
    "name",
    ["DB_PASSWORD_PROD", "API_TOKEN_V2", "dbPassEu", "PGPASSWORD", "secret-for-ci", "spring.datasource.password.main"],
)
def test_a_word_anywhere_in_a_name_masks_any_value_and_its_copies(name):
    assert "sunflower" not in shown({"env": {name: "sunflower"}, "note": "use sunflower here"})
    assert "sunflower" not in shown({"script": f"export {name}=sunflower\n"})


@pytest.mark.parametrize("name", ["STRIPE_KEY", "CREDENTIALS", "routingKey", "HASH_SALT", "VAULT_SECRET_ID"])
@pytest.mark.parametrize("value", [HEX, UUID, "k9Zq7Lm2Xw", "Summer2024!"])
def test_a_name_that_hints_masks_a_value_that_is_not_words(name, value):
    assert value not in shown({"env": {name: value}, "note": f"use {value} here"})


@pytest.mark.parametrize(
    "value",
    [
        {"key": [{"path": "app/api_key", "value": "sunflower"}]},
        {"name": "/prod/secrets/db", "insecure_value": "sunflower"},
        {"parameters": [{"ParameterKey": "DbPassword", "ParameterValue": "sunflower"}]},
        {"custom_header": [{"header_name": "X-Origin-Token", "header_value": "sunflower"}]},
        {"filename": "out/db_password.txt", "content": "sunflower"},
        {"passwords": {"alice": "sunflower"}},
        {"command": ["app", "--password", "sunflower"]},
        {"manifest": {"kind": "Secret", "stringData": {"db": "sunflower"}}},
        {"values": "kind: Secret\nstringData:\n  db: sunflower\n"},
        {"values": "passwords:\n  - sunflower\n"},
        {"settings": '{"secrets": {"db": "sunflower"}}'},
    ],
)
def test_a_neighbour_names_the_secret(value):
    assert "sunflower" not in shown(value | {"note": "use sunflower here"})


@pytest.mark.parametrize(
    "value",
    [
        {"hash_key": "UserId", "routing_key": "orders.created", "s3_key": "api-v1.0.0.zip", "kms_key": UUID},
        {"password_length": "sixteen", "token_endpoint_auth_method": "basic", "http_tokens": "required"},
        {"variable": "token.actions.githubusercontent.com:sub", "values": ["repo:acme/app:*"]},
        {"condition": {"token.actions.githubusercontent.com:sub": "repo:acme/app:main"}, "routing_key": "orders.*.eu"},
        {"secret": [{"items": "tls.crt", "default_mode": "0644"}]},
        {"id": RANDOM, "parent": f"things/{RANDOM}"},
        {"source_code_hash": DIGEST, "triggers": {"code": DIGEST, "source": HEX}},
        {"image": f"registry.example/app@sha256:{HEX * 2}", "env": {"GIT_COMMIT": HEX + "0f1e2d3c"}},
        {"metadata": {"ssh-keys": f"ops:ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{RANDOM} ops"}},
        {"chain": f"-----BEGIN CERTIFICATE-----\n{RANDOM * 3}\n{RANDOM[::-1]}\n-----END CERTIFICATE-----\n"},
        {"target": f"arn:aws:cloudformation:us-east-1:123456789012:stack/{RANDOM}"},
        {"origin": "k9zq7lm2xw8rt4vb1hs6nc3y.lambda-url.example", "document": json.dumps({"clientId": RANDOM})},
        {
            "policy": "AmazonEC2ContainerRegistryReadOnly",
            "os": "AL2023_x86_64_STANDARD",
            "match": "^[A-Za-z0-9]{3,16}$",
        },
        {"user_data": base64.b64encode(b"#!/bin/sh\napt-get install -y nginx\n").decode()},
    ],
)
def test_what_is_plainly_no_secret_stays(value):
    assert shown(value) == repr(value)


@pytest.mark.parametrize("place", ["§", "./agent --join §\n", "https://hooks.example/in/§?a=1", '{"a": "b\\n§"}'])
def test_a_random_string_is_masked_and_nothing_beside_it(place):
    text = place.replace("§", RANDOM)
    assert Secrets().scrub(text) == Secrets().scrub_source(text) == place.replace("§", MASK)
    assert Secrets().scrub(base64.b64encode(text.encode()).decode()) == MASK


@pytest.mark.parametrize(
    "alphabet",
    [string.ascii_letters + string.digits + more for more in ("", "+/", "-_")] + ["abcdefghjkmnpqrstvwxyz0123"],
)
def test_nearly_every_generated_string_is_told_by_its_look(alphabet):
    choose, secrets = random.Random(1).choices, Secrets()
    assert sum(secrets.scrub("".join(choose(alphabet, k=32))) == MASK for _ in range(300)) >= 297


@pytest.mark.parametrize(
    "alphabet",
    [BASE62, string.ascii_letters, string.ascii_lowercase, BASE62 + "!@#$%&*()-_=+[]{}<>:?", BASE62 + "!#^*.,;/"],
)
def test_so_is_nearly_every_one_of_twenty_characters(alphabet):
    choose, secrets = random.Random(1).choices, Secrets()
    texts = ["".join(choose(alphabet, k=20)) for _ in range(300)]
    assert sum(secrets.scrub(text) == text for text in texts) <= 4


@pytest.mark.parametrize(
    "text",
    [
        "Standard_NC24ads_A100_v4",
        "EC2TagAccessForVpc",
        "stprodweu001tfstate",
        "postgresqlflexibleserver",
        "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH",
        "2024-01-02T03:04:05Z",
        "serviceAccount:ci@shop.iam.gserviceaccount.com",
        "projectOwner:ann@example.com",
        "mailto:ops@example.com",
        f"nginx:stable@sha256:{HEX * 2}",
        "git@example.com:acme/app.git",
        "chpasswd:\n  expire: false\n  list: |\n    root:RANDOM\n",
    ],
)
def test_a_name_that_is_hard_to_read_is_no_secret(text):
    assert Secrets().scrub_value(text) == text


@pytest.mark.parametrize(
    "place", ["user:§@host", "user:§@10.0.0.5", "dbuser:§@db.example.com:5432", "user:§!@db.example.com"]
)
def test_a_password_before_a_host(place):
    assert "sunflower" not in Secrets().scrub(place.replace("§", "sunflower"))


def test_a_header_names_its_values():
    assert "sunflower" not in shown({"rule": [{"header": "X-Api-Key", "values": ["sunflower"]}]})


@pytest.mark.parametrize(("flag", "is_masked"), [("true", True), ("false", False)])
def test_an_output_that_another_root_declares_sensitive(tmp_path, flag, is_masked):
    output = f'output "login" {{\n  value = "a"\n  sensitive = {flag}\n}}\n'
    repository = Repository(tmp_path, {"app/main.tf": 'resource "example_thing" "a" {}\n', "db/main.tf": output})
    read = {"mode": "data", "type": "terraform_remote_state", "name": "db", "address": "data.terraform_remote_state.db"}
    read["values"] = {"outputs": {"login": "sunflower", "host": "tulips"}}
    changed = resource("example_thing.a", {"run": ""}, {"run": "join sunflower tulips"})
    reviewed = repository.review(changed, root="app", prior_state={"values": {"root_module": {"resources": [read]}}})
    assert reviewed.scrub("join sunflower tulips") == f"join {MASK if is_masked else 'sunflower'} tulips"


@pytest.mark.parametrize("prefix", ["dop" + "_v1_", "da" + "pi", "shp" + "at_"])
def test_a_vendors_prefix_tells_hexadecimal_from_a_digest(prefix):
    assert Secrets().scrub(f"use {prefix}{HEX}") == f"use {MASK}"


def test_a_secret_is_masked_even_if_it_is_also_an_id():
    assert RANDOM not in shown({"id": RANDOM, "password": RANDOM})


def test_short_hashed_and_recased_copies():
    secrets = Secrets(["x7Qz", "Tulip4Garden"])
    copies = ["x7Qz", "tulip4garden", hashlib.sha256(b"Tulip4Garden").hexdigest()]
    assert [secrets.scrub(f"use {copy} here") for copy in copies] == [f"use {MASK} here"] * 3


def test_the_keys_of_a_sensitive_map_are_secret_and_the_fields_of_an_object_are_not():
    value = {"k9Zq7Lm2Xw": "billing", "connection_limit": "many"}
    secrets = secrets_in(resource("example_thing.a", {"a": value}, sensitive={"a": True}))
    assert secrets.scrub("k9Zq7Lm2Xw connection_limit") == f"{MASK} connection_limit"


@pytest.mark.parametrize(("live", "is_secret"), [("****", True), ("<redacted>", True), ("hidden", False)])
def test_what_was_written_where_the_api_shows_a_placeholder(live, is_secret):
    old, new = ({"setting": [{"name": "Code", "value": value}]} for value in (live, "sunflower"))
    assert secrets_in(resource("example_thing.a", old, new)).is_one("sunflower") == is_secret


def lines_with(tmp_path, settings, value, **options):
    files = {"main.tf": 'resource "example_thing" "a" {}\n', ".tfsift.toml": f"[secrets]\n{settings}\n"}
    reviewed = review(tmp_path, plan(resource("example_thing.a", None, value, **options)), files)
    return reviewed.scrub("\n".join(line.text for line in value_lines(reviewed, reviewed.changes, True)))


def test_a_team_adds_names(tmp_path):
    value = {"env": {"ACME_UNLOCK": "sunflower"}, "note": "use sunflower", "script": "acme_open=4821 run"}
    text = lines_with(tmp_path, 'names = ["acme_*"]', value)
    assert "ACME_UNLOCK" in text
    assert "sunflower" not in text
    assert "4821" not in text


def test_a_team_exempts_a_guess_and_nothing_that_is_known(tmp_path):
    value = {"shard_key": RANDOM, "shard_token": "sunflower", "shard_marked": "tulips", "shard_url": "db://a:daisies@b"}
    text = lines_with(tmp_path, 'not_secret = ["shard_*"]', value, sensitive={"shard_marked": True})
    assert [word for word in (RANDOM, "sunflower", "tulips", "daisies") if word in text] == [RANDOM, "sunflower"]


@pytest.mark.parametrize(("settings", "words"), [('not_secret = ["*"]', "is no name"), ("name = []", "`names`")])
def test_bad_names_are_an_error(tmp_path, settings, words):
    with pytest.raises(TfsiftError) as raised:
        lines_with(tmp_path, settings, {"a": 1})
    assert words in raised.value.cause + raised.value.next_step
