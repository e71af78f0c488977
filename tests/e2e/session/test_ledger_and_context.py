"""What the Engineer is told of its own work, and how a long session stays inside its window."""

import json
import random
import re
from itertools import pairwise

import pytest

from support.model import FIX, SUBMIT, bash, edit, read, refusal, write

DATA = "marker-7731\n" + "filler line\n" * 100


def small_window(scripted, tokens=16_000):
    return {"model": "openai-chat:scripted", "base_url": scripted.url, "window_tokens": tokens}


def test_the_ledger_informs_and_governs(argus, repo, model):
    repo.commit({"data.txt": DATA})
    steps = [
        read("data.txt"),
        read("./data.txt"),
        bash("wc -l data.txt"),
        bash("wc -l data.txt"),
        bash("echo marker-$((9000+42)) >> data.txt"),
        edit("data.txt", "marker-7731", "x"),
        FIX,
        read("data.txt"),
        edit("data.txt", "marker-7731", "x"),
    ]
    scripted = model(*steps, SUBMIT)
    assert argus.run(repo, scripted).status == "verified"
    requests = scripted.seen_by("submit")
    assert requests[2].text.count("marker-7731") == 1
    assert scripted.result_of(3).startswith("101 data.txt\n[exit 0]\n[You have run this before")
    assert "has changed since you last read" in scripted.result_of(5)
    assert requests[7].messages[-1]["content"].rpartition("<ledger>")[2].splitlines()[1:4] == [
        "Changed: data.txt, stats.py",
        "Read, and changed since: data.txt",
        "Ran `wc -l data.txt`: exit 0 (stale, 2 edits ago)",
    ]
    assert ("marker-9042" in scripted.result_of(7), scripted.result_of(8)) == (True, "Edited data.txt.")
    for earlier, later in pairwise(requests[1:]):
        assert later.messages[: len(earlier.messages) - 1] == earlier.messages[:-1], "only the tail may change"


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.slow
def test_a_governed_session_sees_nothing_that_an_ungoverned_one_would_not(argus, repo, model, seed):
    chance = random.Random(seed)
    repo.commit(dict.fromkeys("ab", DATA))

    def any_call():
        name, word = chance.choice("ab"), chance.choice(["filler", "other"])
        looks = [read(name), read(name), ("grep", {"pattern": word, "path": name}), bash(f"tail -40 {name}")]
        return chance.choice([*looks, bash(f"echo {word} >> {name}"), bash(f"git checkout -q {name}")])

    turns = [[bash(f"true {number}"), *(any_call() for _ in range(4))] for number in range(12)]

    def seen(*, ledger):
        argus.configure(context={"ledger": ledger})
        scripted = model(*turns, FIX, SUBMIT)
        assert argus.run(repo, scripted).status == "verified"
        last = scripted.seen_by("submit")[-1]
        ids = (each["tool_call_id"] for each in last.messages if each["role"] == "tool")
        return dict(zip(ids, last.results, strict=True))

    governed, plain = seen(ledger=True), seen(ledger=False)
    pointers = {
        call: found[1] for call, text in governed.items() if (found := re.match(r"\[Unchanged.* (\w+)\.]", text))
    }
    meant = [governed[pointers.get(call, call)].partition("\n[You have run this before")[0] for call in governed]
    assert pointers
    assert meant == list(plain.values())


def test_alternating_brings_a_warning_and_then_ends_the_attempt(argus, repo, model):
    scripted = model(write("flag", "on"), write("flag", "off"))
    done = argus.run(repo, scripted, max_attempts=1)
    assert (done.status, "made no progress" in done.reason) == ("failed", True)
    assert "More repetition will end this session" in scripted.requests[-1].text


@pytest.mark.slow
def test_waiting_on_a_live_job_is_not_a_loop(argus, repo, model):
    def wait(**options):
        return lambda request: ("wait_job", {"job": re.search(r"job-\w+", request.text)[0], **options})

    job = "start_job", {"command": "echo ready; until test -f /tmp/go; do sleep 0.1; done; echo finished"}
    steps = job, wait(until="ready"), *[wait(timeout_seconds=0.05)] * 10, bash("touch /tmp/go"), wait()
    scripted = model(*steps, FIX, SUBMIT)
    assert (argus.run(repo, scripted).rejected_routes, scripted.result_of(13)) == ((), "finished\n[exit 0]")
    assert scripted.result_of(1) == "ready\n[still running]"


def test_long_and_unruly_output_is_cut_escaped_and_can_be_paged(argus, repo, model):
    def page(request):
        return "read_output", {"id": re.search(r"read_output with id (\w+)", request.results[-1])[1], "offset": 20_000}

    forbidden = "read_output", {"id": "0" * 64}
    scripted = model(bash("seq 40000"), page, bash(r"printf 'a\0b\033[31mc\033c\377'"), forbidden, FIX, SUBMIT)
    assert argus.run(repo, scripted).status == "verified"
    cut = scripted.result_of(0)
    assert (cut.startswith("1\n2\n"), "\n40000\n" in cut, len(cut) < 17_000) == (True, True, True)
    assert scripted.result_of(1).startswith("20000\t20000\n")
    assert scripted.result_of(2) == "a\\x00bc\\x1bc\\xff\n[exit 0]"
    assert scripted.result_of(3).startswith("No output has the id")


def test_the_file_tools_and_bad_calls_answer_plainly(argus, repo, model):
    calls = [
        ("ls", {}),
        ("glob", {"pattern": "**/test_*.py"}),
        ("grep", {"pattern": "def me"}),
        read("gone"),
        ("bash", {}),
        ("fly", {}),
        *[write("scratch/a.txt", "x\n")] * 2,
    ]
    scripted = model(calls, [FIX, SUBMIT, bash("touch late")])
    done = argus.run(repo, scripted)
    listed, found, matched, missing, invalid, unknown, *written = scripted.seen_by("submit")[1].results
    assert ("tests/" in listed.split(), found, matched) == (True, "tests/test_stats.py", "stats.py:5:def mean(xs):")
    assert ("gone" in missing, "command: Field required" in invalid, "no tool 'fly'" in unknown) == (True, True, True)
    assert written == ["Created scratch/a.txt.", "scratch/a.txt is unchanged: it already held exactly that."]
    assert repo.git("diff", "--name-only", "HEAD", done.branch).split() == [b"stats.py"]


@pytest.mark.slow
def test_a_long_session_drops_compacts_rolls_over_and_continues_as_new(argus, repo, model):
    repo.commit({"AGENTS.md": "House rule HR-303.\n", "data.txt": DATA})
    work = [bash(f"seq {n}0000 {n}0300 # {'padding ' * 40}") for n in range(1, 301)]
    scripted = model(read("data.txt"), *work, FIX, SUBMIT)
    argus.configure(model=small_window(scripted), context={"compactions": 1})
    mission = argus.launch(repo, None, "Fix mean (ZK-2290).", terms={"constraints": "Rule CN-7."})
    argus.steer(mission, "Guidance GD-5.")
    done = argus.settled(mission)
    requests = scripted.seen_by("submit")
    assert (done.status, [each.step for each in requests]) == ("verified", list(range(303)))
    assert max(len(each.raw) for each in scripted.requests) < 4 * 12_000
    assert all(pinned in each.text for each in requests[20:] for pinned in ("ZK-2290", "CN-7", "HR-303", "GD-5"))
    handovers = [each.text for each in requests if "earlier turns were removed" in each.text]
    assert {"So far, so good." in text for text in handovers} == {True, False}, "summaries, and rollovers with none"
    assert all("marker-7731" in text for text in handovers), "the file in use is restored"
    assert any("Dropped to save space" in each.text for each in requests)
    assert done.usage.input_tokens == sum(len(each.raw) // 4 for each in scripted.requests)
    assert sum("engineer" in run.workflow_id for run in argus.archived(mission)) > 1
    assert argus.cli("audit", mission).code == 0


@pytest.mark.slow
def test_a_providers_overflow_shrinks_the_request(argus, repo, model):
    overflow = refusal(400, "This model's maximum context length is 10000 tokens.", "context_length_exceeded")
    work = [bash(f"seq {n}0000 {n}0900") for n in range(1, 16)]
    scripted = model(*work, FIX, SUBMIT, intercept=lambda request: overflow if len(request.raw) > 40_000 else None)
    assert argus.run(repo, scripted).status == "verified"
    assert 1 <= sum(len(each.raw) > 40_000 for each in scripted.requests) <= 2


def test_an_inquiry_keeps_typed_state_and_must_revise_it(argus, repo, model):
    def update(status, evidence=""):
        unknowns = [{"question": "Minor?", "weight": 1}, {"question": "Which divisor?", "weight": 5}]
        return "update_inquiry", {
            "hypotheses": [{"claim": "Off by one", "status": status, "evidence": evidence}],
            "unknowns": unknowns,
        }

    tasks = {"approach": "Find out.", "tasks": [{"id": "why", "goal": "Find the cause.", "inquiry": True}]}
    probes = [bash(f"echo {n}") for n in range(9)]
    scripted = model(
        update("open"), *probes, update("supported"), update("supported", "Saw + 1."), FIX, SUBMIT, propose_plan=tasks
    )
    assert argus.run(repo, scripted).status == "verified"
    tails = [json.loads(each.raw)["messages"][-1]["content"] for each in scripted.seen_by("submit")]
    assert "[open] Off by one\nProbe next: Which divisor?" in tails[5]
    assert scripted.result_of(9).startswith("Not run. First call update_inquiry")
    assert scripted.result_of(10).startswith("Say what you observed")
    assert "[supported] Off by one Saw + 1." in tails[-1]
