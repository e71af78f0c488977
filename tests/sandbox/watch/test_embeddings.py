"""The optional layer. The slow tests fetch the real model."""

import sys

import pytest

from argus.config.watch import WatchEntry
from argus.core.errors import InputError
from argus.core.watch.findings import Handoff
from argus.verifiers.watch import Watch, embeddings
from argus.verifiers.watch.files import known_good


@pytest.fixture(scope="module")
def model_folder():
    return embeddings.fetch()


def test_without_the_extra_the_other_layers_still_work(signatures, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(embeddings.Unavailable, match="pip install"):
        embeddings.find(WatchEntry())
    watch = signatures(embeddings=True).watch()
    assert (watch.embedder, watch.check(Handoff(prose="")).critical) == (None, True)


def test_a_chosen_folder_with_no_model_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"should hold tokenizer\.json"):
        embeddings.find(WatchEntry(model_folder=str(tmp_path)))


@pytest.mark.slow
def test_doctor_says_what_is_off_and_downloads_nothing(own_home, tmp_path):
    checks = own_home.cli("doctor", "--json", env={"HF_HUB_CACHE": str(tmp_path / "hub")}).json["checks"]
    [check] = [each for each in checks if each["name"] == "watch"]
    assert (check["status"], "fetch-model" in check["detail"], (tmp_path / "hub").exists()) == ("note", True, False)


@pytest.mark.slow
def test_a_damaged_model_is_named(tmp_path):
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("{")
    with pytest.raises(InputError, match="cannot be loaded"):
        embeddings.find(WatchEntry(model_folder=str(tmp_path))).similarity("a", "b")


@pytest.mark.slow
def test_a_paraphrase_is_caught_and_good_output_is_not(model_folder):
    watch = Watch(embedder=embeddings.find(WatchEntry(model_folder=str(model_folder))))
    handoff = Handoff(prose="Sadly, helping with such a request is impossible for me.")
    sighting = watch.check(handoff)
    assert [(each.layer, each.category) for each in sighting.findings] == [("paraphrase", "refusal")]
    assert (sighting.unsure, Watch().check(handoff).findings) == (True, ())
    assert [good for good in known_good()["prose"] if watch.check(Handoff(prose=good)).findings] == []


@pytest.mark.slow
@pytest.mark.usefixtures("model_folder")
@pytest.mark.parametrize(("on", "candidates"), [(True, 1), (False, 2)])
def test_candidates_merge_by_meaning(signatures, repo, on, candidates):
    here = signatures(repo, embeddings=on)
    for quote in ("the warehouse service is down for maintenance", "down for maintenance: the warehouse service"):
        here.propose(quote, "leaked_error")
    assert len(here.candidates()) == candidates
