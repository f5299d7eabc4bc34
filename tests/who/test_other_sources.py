"""Google Cloud against a mock, Kubernetes objects as the API gives them, and Azure's command."""

import json

import pytest

from tests.builders import resource
from tests.who.logs import entry
from tfsift.changed_by.changed_parts import DriftQuestion
from tfsift.changed_by.google_logs import caller_of
from tfsift.changed_by.managed_fields import authorship_in
from tfsift.values.paths import parse_path

ANA, AGENT = "ana@example.com", "service-42@gcp-sa-backupdr.iam.gserviceaccount.com"
SET_LABELS = "v1.compute.disks.setLabels"


def path_of(name):
    return f"projects/shop/zones/europe-west1-b/disks/{name}"


def disk(name="data"):
    def values(labels):
        return {"id": path_of(name), "project": "shop", "labels": labels}

    return resource(f'google_compute_disk.d["{name}"]', values({"hold": "yes"}), values({}), state=values({}))


def labelling(who, name="data", **more):
    return entry(who, SET_LABELS, path_of(name), {"labels": [{"key": "hold", "value": "yes"}]}, **more)


def names(review):
    return [row.changed_by and row.changed_by.name for row in (*review.changes, *review.unplanned)]


def test_500_resources_take_one_filter(clouds, who):
    clouds.entries, clouds.errors = [labelling(AGENT, f"data-{n}") for n in range(499)] + [labelling(ANA)], [429]
    review = who(*(disk(f"data-{n}") for n in range(499)), disk())
    assert names(review) == [AGENT] * 499 + [ANA]
    assert [row.verdict for row in review.changes[-2:]] == ["noise", "unsure"]
    assert len({request["filter"] for request in clouds.asked("entries.list")}) == 1
    assert clouds.asked("entries.list")[0]["resourceNames"] == ["projects/shop"]


def test_names_that_one_filter_cannot_hold_take_two(clouds, who):
    disks = [f"{'d' * 60}{number}" for number in range(300)]
    clouds.entries = [labelling(ANA, disks[0]), labelling(ANA, disks[-1])]
    assert names(who(*map(disk, disks))) == [ANA, *[None] * 298, ANA]


@pytest.mark.parametrize(
    "entries",
    [
        [labelling(ANA, "data-2")],
        [labelling(ANA, payload={"status": {"code": 7}})],
        [labelling(ANA, payload={"resourceName": path_of("data").replace("west1", "west2")})],
        [labelling(ANA, payload={"resourceName": path_of("data").replace("shop", "other")})],
        [labelling(ANA, payload={"methodName": "v1.compute.disks.createSnapshot"})],
        [labelling(ANA, service="file")],
        [
            entry(
                ANA, SET_LABELS, path_of("data"), payload={"status": {"code": 9}}, operation={"id": "1", "last": True}
            ),
            labelling(ANA, operation={"id": "1", "first": True}),
        ],
    ],
)
def test_a_look_alike_names_nobody(clouds, who, entries):
    clouds.entries = entries
    assert names(who(disk())) == [None]


def test_a_field_outside_the_update_mask_is_not_written(clouds, who):
    name = "projects/shop/subscriptions/jobs"
    old, live = ({"id": name, "ack_deadline_seconds": seconds} for seconds in (10, 60))
    for mask, expected in (("labels", None), ("ackDeadlineSeconds", ANA)):
        request = {"subscription": {"ackDeadlineSeconds": 60, "labels": {}}, "updateMask": mask}
        clouds.entries = [entry(ANA, "google.pubsub.v1.Subscriber.UpdateSubscription", name, request, "pubsub")]
        assert names(who(resource("google_pubsub_subscription.jobs", live, old, state=old))) == [expected]


def test_a_binding_is_told_by_its_role_and_member(clouds, who):
    def granting(by, role):
        deltas = [{"action": "ADD", "role": role, "member": "user:bo@example.com"}]
        payload = {"serviceData": {"policyDelta": {"bindingDeltas": deltas}}}
        return entry(by, "SetIamPolicy", "projects/shop", service="cloudresourcemanager", payload=payload)

    old = {"id": "shop/roles/editor", "project": "shop", "role": "roles/editor", "members": []}
    clouds.entries = [granting("other@example.com", "roles/viewer"), granting(ANA, "roles/editor")]
    binding = resource("google_project_iam_binding.b", old | {"members": ["user:bo@example.com"]}, old, state=old)
    assert names(who(binding)) == [ANA]


def test_a_metadata_key_is_told_by_the_logs_delta(clouds, who):
    old = {"id": "shop", "project": "shop", "metadata": {}}
    payload = {"metadata": {"projectMetadataDelta": {"addedMetadataKeys": ["team"]}}}
    clouds.entries = [entry(ANA, "v1.compute.projects.setCommonInstanceMetadata", "projects/shop", payload=payload)]
    live = old | {"metadata": {"other": "1", "team": "a"}}
    assert names(who(resource("google_compute_project_metadata.m", live, old, state=old))) == [None, ANA]


@pytest.mark.parametrize(
    ("info", "kind"),
    [
        ({"principalEmail": AGENT}, "service"),
        ({"principalEmail": "service-42@shop.iam.gserviceaccount.com"}, "unknown"),
        ({"principalEmail": ANA}, "person"),
        (
            {
                "principalEmail": AGENT,
                "serviceAccountDelegationInfo": [{"firstPartyPrincipal": {"principalEmail": ANA}}],
            },
            "person",
        ),
        ({}, "unknown"),
    ],
)
def test_only_googles_own_agents_are_services(info, kind):
    assert caller_of({"authenticationInfo": info}).kind == kind


def test_a_denied_lookup_names_the_permission(clouds, who):
    clouds.errors = [403]
    review = who(disk())
    assert "logging.logEntries.list" in " ".join(review.notices)
    assert 'resourceName:("disks/data"))\' --project shop' in review.changes[0].advice


def test_the_providers_key_gives_the_token(clouds, who, monkeypatch):
    from cryptography.hazmat.primitives import serialization as s
    from cryptography.hazmat.primitives.asymmetric import rsa

    pem = rsa.generate_private_key(65537, 2048).private_bytes(s.Encoding.PEM, s.PrivateFormat.PKCS8, s.NoEncryption())
    key = {"type": "service_account", "project_id": "shop", "client_email": "ci@example.com"}
    key |= {"private_key": pem.decode(), "token_uri": f"{clouds.url}/token"}
    monkeypatch.delenv("GOOGLE_OAUTH_ACCESS_TOKEN")
    source = 'provider "google" {\n  credentials = "key.json"\n}\nresource "google_compute_disk" "d" {}\n'
    who(disk(), files={"main.tf": source, "key.json": json.dumps(key)})
    assert clouds.calls[-1][::2] == ("entries.list", "Bearer refreshed")


def test_azure_gets_a_command_and_no_lookup(clouds, who):
    name = "/subscriptions/0b1f6471-1bf0-4dda-aec3-cb9272f09590/resourceGroups/it's"
    old = {"id": name, "tags": {}}
    [row] = (review := who(resource("azurerm_resource_group.g", old | {"tags": {"A": "b"}}, old, state=old))).changes
    assert (
        "--resource-id '/subscriptions/0b1f6471-1bf0-4dda-aec3-cb9272f09590/resourceGroups/it'\"'\"'s'"
        in review.scrub(row.advice)
    )
    assert clouds.calls == []


def test_a_cluster_that_cannot_be_asked_gets_a_command(who):
    def values(labels):
        return {"metadata": [{"name": "web", "namespace": "shop", "labels": labels}]}

    [row] = who(resource("kubernetes_deployment_v1.web", values({"a": "b"}), values({}), state=values({}))).changes
    assert "kubectl get deployment.apps web --namespace shop --show-managed-fields" in row.advice


def test_an_object_that_is_gone_is_not_asked_for(who):
    values = {"metadata": [{"name": "web"}]}
    review = who(resource("kubernetes_config_map_v1.web", None, values, state=values))
    assert (review.changes[0].cause, [text for text in review.notices if "cluster" in text]) == ("vanished", [])


def test_a_secrets_value_is_compared_as_the_api_encodes_it():
    question = DriftQuestion("a.b", "kubernetes_secret_v1", {}, ("data",), {"pw": "old"}, {"pw": "new"})
    entries = [{"manager": "rotator", "fieldsV1": {"f:data": {"f:pw": {}}}}]
    live = {"metadata": {"managedFields": entries}, "data": {"pw": "bmV3"}}
    assert authorship_in(question, live).changed_by.name == "rotator"


def deployment(*managers, image="web:2", order=("proxy", "app")):
    containers = [{"name": name, "image": image} for name in order]
    entries = [{"manager": name, "operation": "Update", "fieldsV1": fields} for name, fields in managers]
    return {"metadata": {"uid": "1", "managedFields": entries}, "spec": {"containers": containers}}


def image_of(name):
    return {"f:spec": {"f:containers": {f'k:{{"name":"{name}"}}': {"f:image": {}}}}}


SET_APP = ("kubectl-set", image_of("app"))
POD = {"metadata": [{"uid": "1"}], "spec": [{"container": [{"name": "proxy"}, {"name": "app"}]}]}
IMAGE = DriftQuestion("a.b", "kubernetes_pod_v1", POD, parse_path("spec[0].container[1].image"), "web:1", "web:2")


@pytest.mark.parametrize(
    ("live", "manager"),
    [
        (deployment(("HashiCorp", image_of("proxy")), SET_APP), "kubectl-set"),
        (deployment(("kubectl-set", image_of("proxy"))), None),
        (deployment(SET_APP, image="web:3"), None),
        (deployment(("other", image_of("proxy")), order=("app", "proxy")), None),
        (deployment(SET_APP, ("argocd", image_of("app"))), None),
        (deployment(SET_APP) | {"metadata": deployment(SET_APP)["metadata"] | {"uid": "2"}}, None),
    ],
)
def test_a_manager_is_named_only_for_its_own_field_as_the_plan_saw_it(live, manager):
    by = authorship_in(IMAGE, live).changed_by
    assert (by and (by.name, by.kind)) == (manager and (manager, "unknown"))


def test_a_manifest_is_read_by_the_apis_own_paths():
    old, live = (deployment(image=image)["spec"] for image in ("web:1", "web:2"))
    old["containers"][0] = live["containers"][0]
    question = DriftQuestion(
        "a.b", "kubernetes_manifest", {"object": {"spec": live}}, ("object",), {"spec": old}, {"spec": live}
    )
    assert authorship_in(question, deployment(SET_APP)).changed_by.name == "kubectl-set"


@pytest.mark.parametrize("has_ended", [True, False])
def test_an_operation_names_its_writer_only_once_it_has_ended(clouds, who, has_ended):
    clouds.entries = [labelling(ANA, operation={"id": "1", "first": True})]
    if has_ended:
        clouds.entries.insert(0, entry(ANA, SET_LABELS, path_of("data"), operation={"id": "1", "last": True}))
    [row] = who(disk()).changes
    assert (row.verdict, bool(row.changed_by), "may be from" in row.why) == ("unsure", has_ended, not has_ended)


@pytest.mark.parametrize(
    ("address", "delegate", "kind"),
    [
        (AGENT, {"firstPartyPrincipal": {"principalEmail": AGENT}}, "service"),
        (AGENT, {"firstPartyPrincipal": {"principalEmail": "ci@shop.iam.gserviceaccount.com"}}, "unknown"),
        (AGENT.replace("backupdr", "cloudbuild"), {}, "unknown"),
        ("ci@shop.iam.gserviceaccount.com", {"principalSubject": f"principal://iam/workforcePools/a/{ANA}"}, "person"),
        (AGENT, {"principalSubject": f"principal://iam/workloadIdentityPools/a/{ANA}"}, "unknown"),
    ],
)
def test_an_account_that_acts_for_another_is_no_service(address, delegate, kind):
    info = {"principalEmail": address, "serviceAccountDelegationInfo": [delegate]}
    assert caller_of({"authenticationInfo": info}).kind == kind
