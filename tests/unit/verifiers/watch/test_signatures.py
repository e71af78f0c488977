"""The bundled signatures, the files that hold signatures, and the registry."""

import codecs
from itertools import permutations

import pytest

from argus.core.errors import InputError
from argus.verifiers.watch import Registry, Watch
from argus.verifiers.watch.files import as_yaml, bundled, faults, known_good, read_signatures
from argus.verifiers.watch.patterns import catches
from argus.verifiers.watch.traces import scan_text

WATCH = Watch()
KINDS = {"prose": "text", "json": "text", "diff": "diff", "tool": "tool"}
FILE = """format: 1
signatures:
  sold-out:
    category: empty
    message: The shop's error page came back
    pattern: sold out of \\w+
    matches: [We are sold out of answers]
    spares: [It sold well]
"""


@pytest.mark.parametrize("signature", bundled(), ids=lambda signature: signature.id)
def test_a_signature_is_reported_for_its_examples_and_spares_the_good_ones(signature):
    assert list(faults(signature)) == []
    for example in signature.matches:
        findings = scan_text(WATCH, example, KINDS[signature.scope]).findings
        assert signature.severity in [each.severity for each in findings if f"[{signature.id}]" in each.message]


def test_there_are_150_signatures_and_none_is_made_idle_by_another():
    assert len(WATCH.registry.entries) == len(bundled()) >= 150
    idle = [
        (one.id, other.id)
        for one, other in permutations(bundled(), 2)
        if (one.scope, one.category, one.severity) == (other.scope, other.category, other.severity)
        and all(catches(other, example) for example in one.matches)
    ]
    assert idle == []


@pytest.mark.parametrize("scope", KINDS)
def test_no_layer_objects_to_a_known_good_output(scope):
    assert [good for good in known_good()[scope] if scan_text(WATCH, good, KINDS[scope]).findings] == []


def test_a_farther_tier_cannot_redefine_or_repeat_a_signature():
    ours = bundled()[0]
    new = ours.but(id="new", pattern="quite new")
    registry = Registry({"community": [ours.but(pattern="x"), ours.but(id="copy"), new], "private": [new]})
    assert [entry for entry in registry.entries if entry.tier != "bundled"] == [("private", new)]


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + FILE.replace("\n", "\r\n\r\n").encode(),
        FILE.encode("utf-16"),
        FILE.replace("category: empty", "Category: EMPTY").replace("sold-out", "Sold-Out").encode(),
        FILE.replace("[It sold well]", "It sold well").replace("pattern: ", "pattern: |\n      ").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "saved.yaml").write_bytes(content)
    (tmp_path / "clean.yaml").write_text(FILE)
    [signature] = read_signatures(tmp_path / "saved.yaml")
    assert [signature] == read_signatures(tmp_path / "clean.yaml")
    (tmp_path / "again.yaml").write_text(as_yaml(signature))
    assert read_signatures(tmp_path / "again.yaml") == [signature]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("format: 1", "format: 2", "`format` should be 1"),
        ("    category: empty\n", "", "category` is missing"),
        ("[It sold well]", "[]", "spares"),
        ("pattern:", "patern:", "Did you mean 'pattern'"),
        ("sold-out", "../up", "letters, digits and hyphens"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, old, new, complaint):
    (tmp_path / "bad.yaml").write_text(FILE.replace(old, new))
    with pytest.raises(InputError, match=complaint):
        read_signatures(tmp_path / "bad.yaml")
