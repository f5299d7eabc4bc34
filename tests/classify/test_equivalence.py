"""Properties: each value is written out from a meaning, and two values are equivalent only if their meanings are."""

import json
from xml.sax.saxutils import escape, quoteattr

import yaml
from hypothesis import given
from hypothesis import strategies as st

from tfsift.classify.equivalence import difference_in_spelling
from tfsift.values.spellings import SpellingContext

# Few and confusable, so that two draws are often equal or nearly so.
WORDS = st.sampled_from(["a", "A", "a ", "1", "1.0", "true", "null", "no", "", "a\n", "a # b"])
SCALARS = st.sampled_from([None, True, False, 0, 1, 2]) | WORDS
TREES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2), max_leaves=4
)


def alike(a, b, name="argument", **options):
    return difference_in_spelling(a, b, SpellingContext(name, **options)) is not None


def near(draw, meaning, parts):
    """A meaning, or the same with one part drawn again."""
    index = draw(st.integers(0, len(parts)))
    return tuple(draw(parts[at]) if at == index else part for at, part in enumerate(meaning))


def pair(draw, *parts):
    first = draw(st.tuples(*parts))
    return first, near(draw, first, parts)


def exact(tree):
    return json.dumps(tree, sort_keys=True)


@given(st.data())
def test_json(data):
    a, b = pair(data.draw, TREES, SCALARS)
    assert alike(json.dumps(a), json.dumps(b, indent=2, sort_keys=True)) == (exact(a) == exact(b))


@given(st.data(), st.sampled_from([False, None]))
def test_yaml(data, flow):
    a, b = ({"one": one, "two": [two]} for one, two in pair(data.draw, TREES, SCALARS))
    texts = yaml.safe_dump(a), "---\n" + yaml.safe_dump(b, indent=4, default_flow_style=flow)
    assert alike(*texts) == (exact(a) == exact(b))


@given(st.data())
def test_xml(data):
    def written(meaning, gap):
        names, attribute, text = meaning
        children = gap.join(f"<{name}/>" for name in names)
        return f"<root k={quoteattr(attribute)}>{gap}<text>{escape(text)}</text>{gap}{children}{gap}</root>"

    a, b = pair(data.draw, st.lists(st.sampled_from("xyX"), max_size=2), WORDS, WORDS)
    assert alike(written(a, ""), written(b, "\r\n\t")) == (a == b)


@given(st.data())
def test_policies(data):
    def written(meaning):
        effect, field, actions, resources, value = meaning
        lists = [data.draw(st.permutations(sorted(members))) for members in (actions, resources)]
        actions, resources = (one[0] if len(one) == 1 and data.draw(st.booleans()) else one for one in lists)
        statement = {"Effect": effect, field: actions, "Resource": resources, "Condition": {"Like": {"k": value}}}
        return json.dumps({"Statement": data.draw(st.permutations([statement, {"Sid": "other"}]))})

    members = st.frozensets(st.sampled_from(["a:B", "a:*", "*"]), min_size=1)
    a, b = pair(
        data.draw, st.sampled_from(["Allow", "Deny"]), st.sampled_from(["Action", "NotAction"]), members, members, WORDS
    )
    assert alike(written(a), written(b)) == (a == b)


@given(st.data())
def test_durations(data):
    def written(seconds):
        minutes, rest = divmod(seconds, 60)
        clock = f"{minutes // 60}H{minutes % 60}M{rest}S"
        return data.draw(st.sampled_from([f"PT{seconds}S", f"P0DT{clock}", f"{minutes}m{rest}s", clock.lower()]))

    (a,), (b,) = pair(data.draw, st.sampled_from([0, 1, 60, 61, 3600, 86400]))
    assert alike(written(a), written(b), "timeout") == (a == b)


@given(st.data())
def test_quantities(data):
    spellings = [["1", "1000m"], ["1m", "0.001"], ["1M", "1000k"], ["1Mi", "1024Ki", "1048576"], ["1G"], ["1Gi"]]
    (a,), (b,) = pair(data.draw, st.sampled_from(spellings))
    texts = (data.draw(st.sampled_from(one)) for one in (a, b))
    assert alike(*texts, kinds=frozenset(["quantity"])) == (a == b)


@given(st.data())
def test_references(data):
    """A bare name means the object in the resource's own account or project, and in its region."""
    home = {"project": "1", "region": "eu", "arn": "arn:aws:ecs:eu:1:service/own"}
    forms = [
        "arn:aws:ecs:{1}:{0}:cluster/{2}",
        "https://www.googleapis.com/compute/v1/projects/{0}/regions/{1}/nets/{2}",
    ]
    form = data.draw(st.sampled_from(forms))

    def written(meaning):
        return meaning[2] if meaning[:2] == ("1", "eu") and data.draw(st.booleans()) else form.format(*meaning)

    a, b = pair(data.draw, st.sampled_from("12"), st.sampled_from(["eu", "us"]), st.sampled_from(["a", "A", "ba"]))
    assert alike(written(a), written(b), live_attribute=home.get) == (a == b)


@given(st.data())
def test_hostnames(data):
    def written(labels):
        text = ".".join(labels) + data.draw(st.sampled_from(["", "."]))
        return text.upper() if data.draw(st.booleans()) else text

    a, b = pair(data.draw, st.sampled_from(["a", "b", "*", "a.b"]), st.sampled_from(["com", "co"]))
    assert alike(written(a), written(b), "hostname") == (a == b)


@given(st.data(), st.booleans())
def test_order_counts_only_in_a_list(data, is_set):
    members = st.lists(st.fixed_dictionaries({"port": st.sampled_from([0, 1, True]), "on": st.booleans()}), max_size=3)
    (a,), (b,) = pair(data.draw, members)
    b = data.draw(st.permutations(b))
    meanings = [sorted(map(exact, one)) if is_set else exact(one) for one in (a, b)]
    assert (difference_in_spelling(a, b, SpellingContext("rule"), unordered=is_set) is not None) == (
        meanings[0] == meanings[1]
    )


@given(st.data(), st.sampled_from([SpellingContext("password"), SpellingContext("input", frozenset(["verbatim"]))]))
def test_every_byte_of_a_secret_or_a_trigger_counts(data, place):
    (a,), (b,) = pair(data.draw, WORDS | st.sampled_from(["{}", "{ }", "PT1M", "PT60S", "::1", "0::1"]))
    assert (difference_in_spelling(a, b, place) is not None) == (a == b)
