"""What the masker takes out of a text, and what it must leave for the reviewer."""

import base64
import gzip
import html
import json
import re
import sys
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.builders import plan, project, resource, review
from tests.classify.test_secrets import run
from tfsift.overview.entry_lines import value_lines
from tfsift.plan.model import Plan
from tfsift.secrets.credentials import MASK, credential_shapes
from tfsift.secrets.finder import Finder
from tfsift.secrets.hiding import HIDDEN, Hider
from tfsift.secrets.masker import Secrets, secrets_of

SECRET = "Zq7xT0pk9Wv"

# Each text gives away the credential that stands at `§`.
PLACES = [
    "Server=db;User Id=app;Password=§;Encrypt=true",
    "Driver={ODBC};Uid=app;Pwd={§};Encrypt=yes",
    "Password=§;Server=db",
    "Endpoint=sb://x/;SharedAccessKeyName=root;SharedAccessKey=§",
    "AccountName=st;AccountKey=§;EndpointSuffix=core.windows.net",
    "cache:6380,password=§,ssl=True",
    "host=db user=app password=§ sslmode=require",
    "host=db password='§' sslmode=require",
    "jdbc:postgresql://db/app?user=app&password=§&ssl=true",
    "jdbc:oracle:thin:app/§@db:1521/x",
    "app:§@tcp(db:3306)/app",
    "postgres://app:§@db:5432/app",
    "redis://:§@cache",
    "https://st.blob.core.windows.net/c?sv=2022&sig=§&sp=r",
    "https://api/x?access_token=§",
    "#!/bin/sh\nexport PGPASSWORD=§\nexec app",
    "docker run -e DB_PASS=§ app",
    "java -Dspring.datasource.password=§ -jar a.jar",
    "kubeadm join --token § --v 2",
    "login --password=§",
    '["app", "--api-key", "§"]',
    "mysql -u root -p§ app",
    "ENV DB_PASSWORD §",
    "keytool -storepass § -list",
    "mongosh -u app -p § db",
    "net user admin § /add",
    "openssl pkcs12 -passin pass:§",
    "ConvertTo-SecureString '§' -AsPlainText",
    "define('DB_PASSWORD', '§');",
    "curl -u deploy:§ https://x",
    "curl -H 'Authorization: Bearer §' https://x",
    "curl -H 'X-Api-Key: §' https://x",
    "DD_APP_KEY=§ agent",
    '{"bindpass": "§", "binddn": "cn=a"}',
    "tunnel:\n  psk: §\n",
    "sshpass -p § ssh host",
    "machine git.example\n  login ci\n  password §\n",
    "curl -H 'Cookie: session=§' host",
    "docker login -u ci -p § registry.example",
    "echo 'root:§' | chpasswd",
    "aws configure set aws_secret_access_key §",
    "CREATE USER app WITH PASSWORD '§';",
    '{"db": {"adminPassword": "§", "port": 5432}}',
    '{"tokens": 2, "password": ["§"]}',
    '[{"name": "DB_PASSWORD", "value": "§"}]',
    '[{"value": "§", "name": "DB_PASSWORD"}]',
    "env:\n- name: DB_PASSWORD\n  value: §\n- name: A\n  value: b\n",
    "db:\n  password: §\n  port: 5432\n",
    "db: {password: §, port: 5432}",
    "private_key: |\n  §\nport: 1\n",
    "a:\n  - client-key-data: >-\n      §\n    port: 1\n",
    "[default]\naws_secret_access_key = §\nregion = x\n",
    "password = <<-EOT\n  §\nEOT\n",
    "$config['password'] = '§';",
    "<db><password>§</password></db>",
    '<add key="DbPassword" value="§" />',
    "-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----\n",
]

NEEDED = [
    "aws configure set region eu-west-1",
    'docker login -u ci -p "$PASSWORD" registry.example',
    "Token lifetimes are short",
    "arn:aws:secretsmanager:us-east-1:123456789012:secret:prod/db-password-AbCdEf",
    "arn:aws:secretsmanager:us-east-1:123456789012:secret:db:password::",
    '{"Action": ["secretsmanager:GetSecretValue", "iam:ChangePassword", "sts:GetSessionToken"], "Resource": "*"}',
    '{"StringEquals": {"token.actions.githubusercontent.com:sub": "repo:a/b:*", "aws:ResourceTag/Secret": "db"}}',
    '[{"name": "DB_PASSWORD", "valueFrom": "arn:aws:ssm:us-east-1:123456789012:parameter/db"}]',
    '{"secret": "projects/p/secrets/db", "secret_name": "db-1", "require_password": true, "token": null}',
    "automount_token: false\nexistingSecret: db-1\nsecretName: tls-1\nmax_token: 4096\n",
    "password:\n  length: 12\n",
    "{{resolve:secretsmanager:db:SecretString:password}}",
    "@Microsoft.KeyVault(SecretUri=https://v.vault.azure.net/secrets/db/)",
    'TOKEN=$(curl -s http://x/token)\nlogin --password "$PASSWORD" --token ${TOKEN}\nPASSWORD=$1\n',
    "docker login --password-stdin registry.example.com",
    "postgres://app:${var.password}@db/app",
    "https://example.com:8443/users/me@example.com",
    "git::ssh://git@github.com/a/b.git?ref=v1",
    "Basic authentication is off",
    '{"auth": "serviceaccount"}',
    "/subscriptions/0b1f6471-1bf0-4dda-aec3-111122223333/resourceGroups/RG1/providers/Microsoft.KeyVault/vaults/v",
    "-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIUQ2hhbmdlTWU=\n-----END CERTIFICATE-----",
]

CODE_AND_PROSE = [
    "password = var.password",
    "password=var.password",
    "password = random_password.db.result",
    "password = try(each.value.password, null)",
    "password = string",
    'token    = "${var.prefix}-x"',
    'a = var.on ? "token" : "other"',
    'join("", ["Password=", var.a, ";"])',
    "password = (known after apply)",
    "Error: invalid token: expired.",
    'resource "random_password" "token" {',
]


def _base64(data):
    return base64.b64encode(data).decode()


ENCODINGS = {
    "json": json.dumps,
    "json by go": lambda text: json.dumps(text, ensure_ascii=False).replace("<", "\\u003c").replace("&", "\\u0026"),
    "xml": html.escape,
    "url": quote,
    "form": quote_plus,
    "base64": lambda text: _base64(text.encode()),
    "base64 for urls": lambda text: "https://x/a-" + base64.urlsafe_b64encode(text.encode()).decode().rstrip("="),
    "wrapped base64": lambda text: base64.encodebytes(("x" * 50 + text).encode()).decode(),
    "gzip": lambda text: _base64(gzip.compress(text.encode(), mtime=0)),
    "hex": lambda text: "0x" + text.encode().hex(),
}


def secrets_in(*resources, **more):
    return secrets_of(Plan(json.dumps(plan(*resources, **more)).encode()))


@pytest.mark.parametrize("place", PLACES)
def test_a_credential_is_masked_and_nothing_beside_it(place):
    text, expected = place.replace("§", SECRET), place.replace("§", MASK)
    for scrub in (Secrets().scrub, Secrets().scrub_value, Secrets().scrub_source):
        assert scrub(text) == expected
        assert scrub(expected) == expected
    assert Secrets().scrub_value(json.dumps({"a": text})) == json.dumps({"a": expected})


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("encode", [str, json.dumps, ENCODINGS["base64"], ENCODINGS["gzip"]])
def test_a_credential_in_an_unchanged_resource_is_masked_elsewhere(place, encode):
    secrets = secrets_in(resource("example_thing.a", {"text": encode("# a line\n" + place.replace("§", SECRET))}))
    assert secrets.scrub(f"a {SECRET} b") == f"a {MASK} b"


@pytest.mark.parametrize("text", NEEDED)
def test_what_a_reviewer_needs_stays(text):
    assert Hider(secrets_in(resource("example_thing.a", {"text": text})))(text) == text


@pytest.mark.parametrize("text", CODE_AND_PROSE)
def test_code_and_prose_stay(text):
    assert Secrets().scrub(text) == Secrets().scrub_source(text) == text


def test_names_and_switches_of_secrets_stay():
    value = {
        "secret_id": "db-1",
        "secret": "projects/p/secrets/db",
        "creation_token": "files-1",
        "password": "arn:aws:ssm:us-east-1:123456789012:parameter/db",
        "reset_password": True,
        "secret_key_ref": [{"secret": "db-1", "version": "latest"}],
        "env": {"USE_TOKEN": "true", "PWD": "/srv/app", "BYPASS": "cache"},
    }
    assert Hider(secrets_in(resource("example_thing.a", value)))(value) == value


@given(
    st.text("ab +\"\\<&'é/$:%😀", max_size=6),
    st.text("xy:", max_size=3),
    st.lists(st.sampled_from(list(ENCODINGS)), min_size=1, max_size=3),
)
@example("", "", ["gzip", "wrapped base64"])
def test_a_copy_under_any_layers_and_at_any_alignment(middle, before, layers):
    secret = f"Zq7x{middle}k9Wv"
    with_secret, without = f"{before}{secret} z", f"{before}{secret[:4]}!{secret[4:]} z"
    for layer in layers:
        with_secret, without = ENCODINGS[layer](with_secret), ENCODINGS[layer](without)
    scrubbed = Secrets([secret]).scrub(with_secret)
    assert MASK in scrubbed
    assert "Zq7x" not in scrubbed
    assert "k9Wv" not in scrubbed
    assert Secrets([secret]).in_source(without, by_look=False) == []


def test_a_command_encoded_for_powershell():
    assert Secrets([SECRET]).scrub(f"-enc {_base64(f'login {SECRET}'.encode('utf-16-le'))} x") == f"-enc {MASK} x"


@pytest.mark.parametrize(
    "known",
    [
        _base64(b"p@ss/W0rd"),
        "postgres://app:p%40ss%2FW0rd@db",
        '{"user": "app", "login": "p@ss/W0rd"}',
        "p@ss/W0rd\n",
        f"Authorization: Basic {_base64(b'app:p@ss/W0rd')}",
    ],
)
def test_the_plain_copy_of_a_secret_that_is_known_in_another_form(known):
    assert Secrets([known]).scrub("use p@ss/W0rd here") == f"use {MASK} here"


@pytest.mark.parametrize(
    "text",
    [
        "aws_db_instance.postgres",
        "- module.production.aws_db_instance.postgres_main password",
        'module.db["production"].aws_db_instance.this',
        'aws_vpc.main tags["production"]',
        "envs/production/postgres.tf:12",
        "production:aws_db_instance.orders-db-eu1",
        "arn:aws:rds:us-east-1:123456789012:db:production",
        'resource "aws_db_instance" "orders-db-eu1" {',
        'module "production" {',
        "postgres",
    ],
)
def test_a_secret_that_is_a_word_leaves_addresses_and_paths(text):
    words = ["postgres", "production", "password", "us-east-1", "orders-db-eu1"]
    stored = [resource(f"aws_ssm_parameter.p{n}", {"value": w}, sensitive={"value": True}) for n, w in enumerate(words)]
    gone = [resource(f"aws_db_instance.{name}", {"password": None}, None) for name in ("postgres", "orders-db-eu1")]
    secrets = secrets_in(*stored, *gone)
    assert secrets.scrub(text) == secrets.scrub_source(text) == text
    assert Hider(secrets)({"a": "postgres"}) == {"a": HIDDEN}
    assert secrets.scrub_source('value = "postgres"') == f'value = "{MASK}"'
    assert secrets.scrub("login -pproduction orders-db-eu1") == f"login -p{MASK} {MASK}"


def test_keys_that_are_masked_alike_stay_apart():
    assert len(Hider(Secrets([SECRET, SECRET[::-1]]))({SECRET: 1, SECRET[::-1]: 2})) == 2


@given(st.lists(st.text("ab", min_size=6, max_size=10), max_size=80), st.text("ab", max_size=40))
def test_the_finder_covers_every_occurrence(strings, text):
    spans = [(at, at + len(one)) for one in strings for at in range(len(text)) if text.startswith(one, at)]
    assert {at for span in Finder(strings).spans(text) for at in range(*span)} == {
        at for span in spans for at in range(*span)
    }


@pytest.mark.parametrize("format", ["text", "json", "markdown"])
def test_a_report_names_a_destroyed_database_that_is_spelled_like_a_secret(tmp_path, format):
    word = resource("example_key.a", {"a": "postgres"}, sensitive={"a": True})
    opened, plan_file = project(tmp_path, plan(word, resource("aws_db_instance.postgres", {"port": 1}, None)))
    assert "aws_db_instance.postgres" in run("check", plan_file, "-C", opened.root, "--format", format)


def test_the_work_grows_with_the_number_of_secrets_that_start_alike():
    def calls(count):
        urls, made = [f"postgres://app{n}:pw{n * 7919:09}@db/app" for n in range(count)], []
        sys.setprofile(lambda *_: made.append(None))
        try:
            secrets = Secrets(urls)
            shown = {secrets.scrub(f"postgres {url}") for url in urls}
        finally:
            sys.setprofile(None)
        assert shown == {f"postgres {MASK}"}
        return len(made)

    calls(1)  # compiles the patterns
    assert calls(400) < 5 * calls(100)


@pytest.mark.parametrize(
    "text", ["SSWS §", "curl -H 'Authorization: Token §' x", "https://chat.example/api/webhooks/1/§"]
)
def test_a_long_token_after_its_scheme(text):
    assert Secrets().scrub_value(text.replace("§", SECRET * 2)) == text.replace("§", MASK)


def test_what_the_schema_calls_sensitive_is_hidden_even_where_no_search_by_value_finds_it(tmp_path):
    # The plan marks nothing, the names tell nothing, and a boolean is never searched for.
    old, new = ({"immutable": flag, "data": {"debug": flag}} for flag in (False, True))
    reviewed = review(tmp_path, plan(resource("kubernetes_secret.a", old, new)))
    lines = [line.text for line in value_lines(reviewed, reviewed.changes, True)]
    assert [line.partition(" ")[0] for line in lines if "true" in line] == ["immutable"]
    assert any(line.startswith("data") and MASK in line for line in lines)


def test_a_sensitive_path_hides_all_that_is_under_it_and_nothing_beside_it():
    hide = Hider(Secrets(), frozenset({"auth.header"}))
    assert hide("plain", attribute="auth.header.name") is HIDDEN
    assert hide({"header": "plain", "headers": "plain"}, attribute="auth") == {"header": HIDDEN, "headers": "plain"}


@pytest.mark.parametrize("shape", credential_shapes(), ids=lambda shape: shape.name)
def test_each_shape_of_credential_masks_its_example_and_the_copies_of_it(shape):
    credential = "Zq7xT0pk9WvB3nLs8dYh"
    text = shape.example.replace("§", credential)
    found = re.search(shape.pattern, text)["value"]
    assert found.endswith(credential)
    assert any(word in text.lower() for word in shape.words)
    assert Secrets().scrub_value(text) == text.replace(found, MASK)
    secrets = secrets_of(Plan(json.dumps(plan(resource("acme_host.a", None, {"boot": text}))).encode()))
    assert secrets.scrub(f"a copy of {found} here") == f"a copy of {MASK} here"
