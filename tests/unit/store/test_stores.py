"""The store, the journal and a project's knowledge, without a mission around them."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argus.core.budget import DEFAULT_LIMITS
from argus.core.knowledge import Admit, Debrief, Lesson, ProposedLesson, RollBack
from argus.core.mission import events as e
from argus.core.mission.contract import Contract
from argus.core.mission.spec import MissionSpec
from argus.core.models import Usage
from argus.core.workspace import SandboxSpec
from argus.store.content import Store, StoreError
from argus.store.journal import Journal
from argus.store.knowledge import KnowledgeStore, rank
from argus.store.s3 import S3

CHARTER = MissionSpec(
    id="m",
    project="p",
    contract=Contract(intent="Fix it."),
    sandbox_spec=SandboxSpec(mission="m", repo="/r", path="", user_home="/h"),
    routes={},
    limits=DEFAULT_LIMITS,
)
TURN = e.TurnTaken(role="engineer", model="x", usage=Usage(input_tokens=7), seconds=1, head="h")
STORY = [
    e.Envelope(mission="m", workflow=workflow, seq=seq, at=datetime(2026, 1, 1, tzinfo=UTC), event=event)
    for workflow, events in {
        "m": [
            e.MissionStarted(spec=CHARTER),
            e.MissionSteered(text="one"),
            e.MissionSteered(text="two"),
            e.StageEnded(trigger="agreed"),
        ],
        "m-1-engineer": [TURN, TURN],
    }.items()
    for seq, event in enumerate(events, 1)
]


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.fleet)])
def store(request, tmp_path, monkeypatch):
    if request.param == "folder":
        return Store(tmp_path)
    for name, value in request.getfixturevalue("s3").items():
        monkeypatch.setenv(name, value)
    return Store(S3(f"s3://argus/{tmp_path.name}/"))


def lesson(name, text):
    return Lesson(id=name, content=ProposedLesson(kind="fact", text=text), mission=f"mission-{name}", evidence="")


@given(arrivals=st.permutations(STORY * 2))
def test_events_may_arrive_twice_and_in_any_order(tmp_path_factory, arrivals):
    journal = Journal(tmp_path_factory.mktemp("journal") / "file")
    for at in range(0, len(arrivals), 4):
        journal.append(arrivals[at : at + 4])
    mission, tally = journal.entry("m")
    assert (mission.guidance, mission.stage, tally.usage.input_tokens) == (("one", "two"), "allocation", 14)


def test_a_name_keeps_its_first_value(store):
    assert [store.remember("a/b", Usage(input_tokens=n)).input_tokens for n in (1, 2)] == [1, 1]
    assert (store.recall("a/b", Usage).input_tokens, store.recall("a/c", Usage)) == (1, None)


def test_names_are_listed_in_order_by_whole_folders_and_forgotten(store):
    for name in ("a/2", "a/1/deep", "ab/1", "a/3"):
        store.remember(name, Usage())
    assert (store.listed("a"), store.listed("a", after="a/2")) == (["a/1/deep", "a/2", "a/3"], ["a/3"])
    store.forget("a")
    assert list(store.names()) == ["ab/1"]


def test_content_is_found_by_what_mentions_it_and_discarded_only_when_old(store):
    inner, loose = store.put(b""), store.put(bytes(range(256)) * 20_000)
    outer = store.put(f"see {inner}".encode())
    assert (set(store), store.reachable([outer.encode()])) == ({inner, outer, loose}, {inner, outer})
    assert (store.discard(loose, unused_since=0), store.get(loose)[:2]) == (0, b"\0\1")
    assert store.discard(loose, unused_since=float("inf")) == 256 * 20_000
    with pytest.raises(StoreError, match="no content"):
        store.get(loose)


def test_a_reference_is_never_a_path(store):
    with pytest.raises(StoreError, match="not a reference"):
        store.get("../../etc/passwd")


def test_concurrent_admissions_are_all_kept_and_a_retry_is_not_a_second(store):
    library = KnowledgeStore(store, "p")
    changes = [(str(n), Admit(lessons=(lesson(str(n), f"topic{n}"),))) for n in range(12)]
    with ThreadPoolExecutor(8) as pool:
        versions = list(pool.map(lambda change: library.apply(*change), changes * 2))
    assert (sorted(versions[:12]), versions[:12]) == (list(range(1, 13)), versions[12:])
    assert len(library.latest().lessons) == 12


def test_near_duplicates_merge(store):
    library = KnowledgeStore(store, "p")
    texts = (
        "Run the tests from the repository root, not from src.",
        "run the tests from the repository root and not from src",
        "Use tabs.",
    )
    for name, text in zip("abc", texts, strict=True):
        library.apply(name, Admit(lessons=(lesson(name, text),)))
    assert [(each.id, each.confirmed_by) for each in library.latest().lessons] == [("a", ("mission-b",)), ("c", ())]


def test_a_lesson_that_keeps_bad_company_is_retired(store):
    library = KnowledgeStore(store, "p")
    library.apply("admit", Admit(lessons=(lesson("a", "Alpha."), lesson("b", "Beta."))))
    for number, (used, succeeded) in enumerate([("ab", False), ("b", True), ("ab", False), ("a", False)]):
        library.apply(str(number), Debrief(mission=str(number), used=tuple(used), succeeded=succeeded))
    assert [each.retired for each in library.latest().lessons] == ["3 of the 3 missions that used it failed", None]


def test_a_query_is_words_and_never_search_syntax():
    assert rank(["about parsing dates", "about caches", "nothing"], 'the "cached" NEAR( -parse* OR: dates') == [0, 1]


def test_a_rollback_keeps_use_counts_even_by_way_of_a_version_without_the_lesson(tmp_path):
    knowledge = KnowledgeStore(Store(tmp_path), "p")
    lesson = Lesson(id="l", content={"kind": "fact", "text": "So it is."}, mission="m", evidence="")
    uses = (Debrief(mission="m", used=("l",), succeeded=succeeded) for succeeded in (True, True, False))
    for number, change in enumerate([Admit(lessons=(lesson,)), *uses, RollBack(version=0), RollBack(version=1)]):
        knowledge.apply(str(number), change)
    assert knowledge.latest().lessons == (lesson.but(successes=2, failures=1),)
