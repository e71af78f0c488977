"""What the pages show of one night's work, with Temporal down."""

import pytest

from support.dashboard import HOSTILE, serving, words
from support.home import TestHome
from support.model import BREAK, FIX, Model, bash, plan, read, submit, write
from support.repo import BUGGY, Repo

COUNTS = 22


@pytest.fixture(scope="module")
def finished_home(tmp_path_factory):
    """A mission that is rolled back once, and in which all that can be written is markup."""
    folder = tmp_path_factory.mktemp("finished")
    home, repo = TestHome(folder / "home"), Repo(folder / "<b id=planted>")
    repo.commit({"stats.py": BUGGY})
    model = Model(
        BREAK,
        submit(summary=f"Scaled the total. {HOSTILE}"),
        read("stats.py"),
        *(bash(f"echo count-{number}; seq {number} 200") for number in range(COUNTS)),
        [FIX, write("<i id=planted>.html", f"{HOSTILE}\nright\u202eleft\n"), bash("cat ./*.html; exit 3")],
        submit(summary=f"Fixed the divisor. {HOSTILE}", lessons=[{"kind": "fact", "text": HOSTILE}]),
        propose_contract={"objective": HOSTILE, "constraints": [HOSTILE]},
        propose_plan={**plan({"id": "work", "goal": HOSTILE}), "approach": HOSTILE},
        decide={"decision": "persist", "reason": f"Look again. {HOSTILE}"},
        give_verdict={"verdict": "accept", "reason": HOSTILE, "admit": [0]},
    )
    home.configure(context={"observation_tokens": 1_000}, max_revisions=0)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("OPENAI_API_KEY", raising=False)
            view = home.run(repo, model, f"Mend the mean. {HOSTILE}", review="always")
        home.archived(view.id)
    finally:
        model.close()
        home.close()
    assert view.status == "verified", view.reason
    (home.path / "journal.sqlite").unlink()
    with serving(home.path) as dashboard:
        yield dashboard
    assert not home.pids("server", "workers")


def test_every_link_leads_somewhere_and_text_stays_text(finished_home):
    seen, unseen, quoting = set(), {"/"}, set()
    while unseen:
        seen.add(path := unseen.pop())
        if path.startswith("/api/"):
            assert "html" not in finished_home.owner.get(path).raise_for_status().headers["content-type"]
            continue
        page = finished_home.page(path)
        assert not page.select("#planted, [onerror], [style], style, script:not([src])"), path
        assert "\u202e" not in page.text
        assert all(each.get("src", each.get("href")).startswith("/") for each in page.select("[src], link"))
        quoting |= {path} if HOSTILE in page.text else set()
        unseen |= {link["href"].partition("#")[0] for link in page.select("a[href^='/']")} - seen
    assert {"review", "changes", "log", "sessions", "report", "knowledge"} <= {
        part for path in quoting for part in path.split("/")
    }


def test_a_mission_shows_its_rollback_and_its_checks(finished_home):
    page = finished_home.page("/missions/last")
    first, second = map(words, page.select(".timeline > li"))
    assert all(part in first for part in ("Rolled back", "Scaled the total.", "It broke", "Look again."))
    assert all(part in second for part in ("Accepted", "plan 2", "Fixed the divisor."))
    assert [words(each) for each in page.select("#checks .badge")] == ["Fail", "Pass", "Pass", "Pass"]
    assert words(page.select_one("#plan-2 .task .state")) == "done"
    assert "It broke" in words(page.select_one("#routes"))
    assert len(page.select("#spend svg")) == len(finished_home.api("/missions/last")["usage_by_role"]) == 4


def test_a_rejected_patch_can_be_read_beside_the_result(finished_home):
    def added(link):
        return [each.text for each in finished_home.page(link["href"]).select(".added td:last-child")]

    result, rejected, _ = finished_home.page("/missions/last/changes").select(".menu a")
    assert added(result) == [HOSTILE, "right\\u202eleft", "    return total(xs) / len(xs)"]
    assert added(rejected) == ["    return sum(xs) * 1.5"]
    assert finished_home.page(rejected["href"]).select_one(".added .keyword").text == "return"


def test_each_turn_has_its_own_results_across_pages_and_shortenings(finished_home):
    session = max(finished_home.api("/missions/last/sessions")["items"], key=lambda each: each["turns"])
    first, last = (finished_home.api(f"/missions/last/sessions/{session['id']}", page=page) for page in (1, 2))
    turns = first["turns"]["items"] + last["turns"]["items"]

    assert [turn["number"] for turn in turns] == list(range(1, COUNTS + 4))
    assert any(turn["shortened"] for turn in turns)
    assert [bool(turn["system"] and turn["told"]) for turn in turns] == [True] + [False] * (COUNTS + 2)
    results = [turn["calls"][0]["result"].partition("\n")[0] for turn in turns[1 : COUNTS + 1]]
    assert results == [f"count-{number}" for number in range(COUNTS)]
    assert turns[-2]["ran"] == {"cat ./*.html; exit 3": "exit 3"}
    assert (first["ledger"]["changed"], first["ledger"]["read"]) == ([], {"stats.py": True})
    assert last["ledger"]["changed"] == ["stats.py", "<i id=planted>.html"]
    assert [each["current"] for each in last["ledger"]["commands"]] == [False] * COUNTS + [True]


def test_knowledge_is_retired_and_rolled_back(finished_home):
    (project,) = (each["id"] for each in finished_home.api("/projects"))
    before = finished_home.api(f"/projects/{project}/knowledge")
    (lesson,) = before["lessons"]
    assert lesson["mission"] == finished_home.api("/missions/last")["id"]

    retired = finished_home.post(f"/projects/{project}/lessons/{lesson['id']}/retire").json()["version"]
    assert words(finished_home.page("/knowledge").select_one(".lesson .badge")) == "Retired"
    form = finished_home.page(f"/knowledge/{project}?version={before['version']}").select_one("#rollback")
    finished_home.owner.post(form["action"], json={"version": form.input["value"]}).raise_for_status()

    after = finished_home.api(f"/projects/{project}/knowledge")
    assert (after["version"], after["lessons"]) == (retired + 1, before["lessons"])
    assert "no version 99" in finished_home.post(f"/projects/{project}/knowledge/rollback", version=99).json()["error"]
