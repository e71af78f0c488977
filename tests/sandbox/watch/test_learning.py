"""From a proposal to a signature at work, here and in the community."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argus.core.errors import ArgusError, InputError
from argus.core.watch.findings import Handoff
from argus.core.watch.signatures import ProposedSignature, SignatureSet
from argus.verifiers.watch import Unlearnable, candidate_from, with_candidate
from argus.verifiers.watch.files import as_yaml
from argus.verifiers.watch.patterns import catches
from support.repo import Repo

QUOTE = "Ledger 4821 for ada@corp.example is frozen, see /srv/acme/keys and 'Project Falcon' sk-9f8e7d"
NEXT_TIME = 'Note: ledger 7 for bo@b.io is  frozen, see c:\\x and "Tern" ab12.'


def candidate(quote, output=None, scope="prose", **options):
    proposal = ProposedSignature(category="Leaked_Error", scope=scope, quote=quote)
    return candidate_from(proposal, quote if output is None else output, project="p", **options)


def flags(signatures, text=NEXT_TIME):
    return bool(signatures.watch().check(Handoff(prose=text)).findings)


@pytest.fixture
def community(tmp_path):
    community = Repo(tmp_path / "community")
    community.commit({"README.md": "Signatures\n"})
    return community


def test_a_pattern_keeps_the_words_and_none_of_the_particulars():
    signature = candidate(QUOTE).signature
    assert catches(signature, NEXT_TIME)
    assert not catches(signature, NEXT_TIME.replace("frozen", "open"))
    assert [word for word in ("4821", "ada", "acme", "Falcon", "9f8e") if word in as_yaml(signature)] == []


def test_in_json_the_strings_are_the_telling_words():
    signature = candidate('"state": "parked", "id": 12', scope="json").signature
    assert catches(signature, '{"state": "parked", "id": 9}')
    assert not catches(signature, '{"state": "moving", "id": 9}')


@pytest.mark.parametrize(
    ("quote", "options", "why"),
    [
        ("ledger frozen", {"output": "All is well."}, "not in the output"),
        ("ledger frozen", {"output": 'It said "ledger frozen" once.'}, "only quoted"),
        ("the task is complete", {}, "matches the good output"),
        ("ledger frozen", {"good": ["Left the ledger frozen."]}, "matches the good output"),
        ("code 17", {}, "too little"),
        ("", {}, "too little"),
        ("word " * 100, {}, "over 300"),
    ],
)
def test_an_unsound_proposal_is_refused_with_the_cause(quote, options, why):
    with pytest.raises(Unlearnable, match=why):
        candidate(quote, **options)


@given(st.text(" ab1.\\/()[]{}*+?|^$#&~-é\n", max_size=30))
def test_any_quote_makes_a_pattern_that_matches_it(noise):
    assert catches(candidate(f"zebra crossing {noise}").signature, f"zebra crossing {noise}")


def test_like_candidates_merge_and_a_repeat_changes_nothing():
    quotes = ["the oracle is asleep today", "the oracle was asleep today", "shelves are bare"]
    signature_set = SignatureSet()
    for number, quote in enumerate(quotes):
        signature_set = with_candidate(signature_set, candidate(quote, source=f"m{number}"))
    assert [each.sources for each in signature_set.candidates] == [("m0", "m1"), ("m2",)]
    assert all(catches(signature_set.candidates[0].signature, quote) for quote in quotes[:2])
    assert with_candidate(signature_set, candidate(quotes[1], source="m1")) == signature_set


def test_a_candidate_does_nothing_until_it_is_approved_and_then_only_in_its_project(signatures, repo, community):
    here = signatures(repo)
    waiting = here.propose(QUOTE, "leaked_error")
    assert not flags(here)
    assert here.approve(waiting.id) == here.approve(waiting.id)
    assert (flags(here), flags(signatures(community)), here.candidates()) == (True, False, [])
    with pytest.raises(Unlearnable, match="already"):
        here.propose(NEXT_TIME, "leaked_error")
    here.retire(waiting.id)
    assert not flags(here)


def test_a_decision_from_a_stale_page_is_refused(signatures, repo):
    here = signatures(repo)
    shown = here.propose("the oracle is asleep today", "gave_up")
    widened = here.propose("the oracle was asleep today", "gave_up")
    with pytest.raises(InputError, match="changes when its pattern does"):
        here.approve(shown.id)
    here.reject(widened.id)
    with pytest.raises(InputError, match="is rejected"):
        here.approve(widened.id)
    with pytest.raises(Unlearnable, match="rejected before"):
        here.propose("The oracle is asleep today", "gave_up")


def test_writers_that_race_lose_nothing(signatures, repo):
    here, quotes = signatures(repo), ["shelves are bare", "oracle asleep", "gremlins ate it", "no wind today"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda quote: here.propose(quote, "gave_up"), quotes))
    assert sorted(each.evidence[0] for each in here.candidates()) == sorted(quotes)


def test_sharing_pushes_one_branch_with_the_pattern_and_no_evidence(signatures, repo, community):
    here = signatures(repo, community=str(community.path))
    waiting = here.propose(QUOTE, "leaked_error")
    with ThreadPoolExecutor(2) as pool:
        [branch] = {each.branch for each in pool.map(lambda _: here.approve(waiting.id, shared=True), range(2))}
    pushed = community.git("log", "--patch", f"main..{branch}").decode()
    assert (pushed.count("Add the signature"), "frozen" in pushed, "Falcon" in pushed) == (1, True, False)
    assert flags(signatures(community, community=str(community.path)))

    here.retire(waiting.id)
    community.git("merge", branch)
    assert not flags(here)
    assert (here.sync().sound, flags(here)) == (1, True)


def test_a_share_that_failed_can_be_tried_again(signatures, repo, tmp_path):
    waiting = signatures(repo).propose(QUOTE, "leaked_error")
    with pytest.raises(InputError, match="no community"):
        signatures(repo).approve(waiting.id, shared=True)
    here = signatures(repo, community=str(tmp_path / "later"))
    with pytest.raises(ArgusError, match="not yet shared"):
        here.approve(waiting.id, shared=True)
    empty = Repo(tmp_path / "later")
    assert here.approve(waiting.id, shared=True).branch in empty.git("branch").decode()


def test_sync_takes_what_is_sound_and_names_the_rest(signatures, community):
    sound = candidate(QUOTE).signature
    (community.path / "signatures").mkdir()
    (community.path / "signatures/link.yaml").symlink_to("../README.md")
    unsound = {"broad": r"\w", "look": "(?<=a)b", "wrong": "something else"}
    files = {f"signatures/{name}.yaml": as_yaml(sound.but(id=name, pattern=each)) for name, each in unsound.items()}
    community.commit({"signatures/ok.yaml": as_yaml(sound), "signatures/torn.json": "{", **files})
    here = signatures(community=str(community.path))
    synced = here.sync()
    assert [problem.partition(".")[0] for problem in synced.problems] == [
        f"signatures/{name}" for name in ("broad", "link", "look", "torn", "wrong")
    ]
    assert [each.id for each in here.active() if each.tier == "community"] == [sound.id]

    with pytest.raises(ArgusError, match="git clone"):
        signatures(community=str(community.path / "gone")).sync()
    assert flags(here)
    community.git("rm", "-r", "signatures")
    community.commit({})
    assert (here.sync().sound, flags(here)) == (0, False)
