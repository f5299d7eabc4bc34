import pytest

from tests.builders import globally, here, patched, plan, resource, review, split

KEY = 'metadata[0].annotations["a.io/x"]'
SERVICES = "".join(f'resource "kubernetes_service_v1" "{name}" {{\n}}\n' for name in "st")
MANIFEST = "kubernetes_manifest.m"


def service(name, own, wanted=None):
    live, config, state = ({"metadata": [{"annotations": one}]} for one in (own | {"a.io/x": "1"}, wanted or own, own))
    return resource(f"kubernetes_service_v1.{name}", live, config, state=state)


@pytest.mark.parametrize("other", [service("t", {}), service("t", {}, {"first": "1"})])
def test_a_key_is_not_hidden_where_a_first_annotation_would_erase_it(tmp_path, other):
    reviewed = review(tmp_path, plan(service("s", {"own": "1"}), other), SERVICES)
    text = patched(reviewed, globally("kubernetes_service_v1.s", KEY))["main.tf"]
    assert ("ignore_annotations" in text, text.count(KEY)) == (False, 2)


def manifest(live, wanted, written=None):
    before = {"manifest": {"spec": written or wanted}, "object": {"spec": live}}
    return plan(resource(MANIFEST, before, {"manifest": {"spec": wanted}, "object": {"spec": wanted}}))


def block(body=""):
    return f'resource "kubernetes_manifest" "m" {{\n{body}}}\n'


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", '["metadata.annotations", "metadata.labels", "spec.pods[0].image", "spec.replicas"]'),
        ('  computed_fields = ["spec.pods"]\n', '["spec.pods", "spec.replicas"]'),
    ],
)
def test_a_manifest_gets_computed_fields(tmp_path, body, expected):
    document = manifest({"replicas": 6, "pods": [{"image": "b"}]}, {"replicas": 2, "pods": [{"image": "a"}]})
    text = patched(review(tmp_path, document, block(body)), here(MANIFEST, "object"))["main.tf"]
    assert "".join(text.split()).replace(",]", "]") == "".join(block(f"computed_fields = {expected}").split())


def test_an_edited_field_of_a_manifest_is_not_ignored(tmp_path):
    reviewed = review(tmp_path, manifest({"replicas": 2}, {"replicas": 3}, {"replicas": 2}), block())
    assert "edit of manifest" in reviewed.offer(here(MANIFEST, "object")).reason
    assert "computed_fields" in reviewed.offer(globally(MANIFEST, "object")).instead


def test_config_map_data_is_split_with_the_caveat_about_deleting(tmp_path):
    live, config = ({"metadata": [{"name": "c"}], "data": data} for data in ({"a": "1", "f": "x"}, {"a": "1"}))
    source = 'resource "kubernetes_config_map_v1" "c" {\n  data = { a = "1" }\n}\n'
    reviewed = review(tmp_path, plan(resource("kubernetes_config_map_v1.c", live, config, state=config)), source)
    mark = split("kubernetes_config_map_v1.c", "data")
    assert 'resource "kubernetes_config_map_v1_data" "c"' in patched(reviewed, mark)["main.tf"]
    assert "later does nothing" in reviewed.offer(mark).caveats[0]
