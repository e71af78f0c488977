"""Record a home with this release, for the tests of every later one to open. Run it once for each release."""

import json
import os
import shutil
import sqlite3
import tarfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import platformdirs

from argus import Campaigns
from argus.demo.loopback import reply
from support.home import IS_FIXED, TestHome, eventually
from support.model import BREAK, FIX, SUBMIT, Model, effect, plan, refusal, submit, write
from support.repo import BUGGY, Repo

# Histories hold absolute paths, so a home is recorded and opened in a place that every machine has.
PLACE = Path("/tmp/argus-release")
LESSON = {"kind": "fact", "text": "mean() divides by the exact count."}
IN_FLIGHT = write("kept.txt", "from before the upgrade\n"), FIX, SUBMIT


PLAYBOOK = [
    {
        "id": "fan",
        "run": "echo made=$ITEM | tee $ITEM > $ARGUS_OUTPUT",
        "each": ["a", "b"],
        "outputs": {"made": "text"},
    },
    {"id": "beside", "run": "touch c"},
    {"id": "name", "ask": "What name?", "needs": ["fan", "beside"]},
    {
        "id": "mend",
        "run": 'sed -i "s/(len(xs) + 1)/len(xs)/" stats.py; echo "$INPUT_NAME $INPUT_MADE" > named',
        "needs": "name",
        "inputs": {"name": "name.answer", "made": "fan.made"},
    },
]


def start_the_rest(home, repo):
    """A playbook that waits for an answer, a campaign that has had one wave, and a chat."""
    (PLACE / "playbook.json").write_text(json.dumps({"tasks": PLAYBOOK}))
    assert home.run(repo, Model(), playbook=PLACE / "playbook.json").status == "waiting"
    campaigns, terms = Campaigns(home.path), {"model": "openai-chat:scripted", "base_url": Model(FIX, SUBMIT).url}
    campaigns.create("Tidy up.", repo=repo.path, verify=[IS_FIXED], name="tidy", every="3000d", **terms)
    campaigns.add("tidy", "Fix mean.")
    campaigns.trigger("tidy")
    eventually(lambda: campaigns.get("tidy").solved)
    home.archived(home.mission("last").id)
    campaigns.pause("tidy")
    assert chat(home, "Remember RM-1.")[0].code == 0


def chat(home, *words):
    chat_model = Model(intercept=lambda request: reply(request.raw, text="Noted."))
    return home.cli("--model", "scripted", "--base-url", chat_model.url, "-p", *words, cwd=PLACE / "repo"), chat_model


def run_missions(home, repo):
    admit = {"verdict": "accept", "reason": "Right.", "admit": [0]}
    steps = (
        BREAK,
        *[SUBMIT] * 3,
        write("notes", "x"),
        SUBMIT,
        SUBMIT,
        FIX,
        effect("greet", name="you"),
        submit(lessons=[LESSON]),
    )
    busy = Model(*steps, propose_plan=[plan({"id": "a"}), plan({"id": "b"}, {"id": "c"})], give_verdict=admit)
    (wait,) = home.run(repo, busy, terms={"effects": {"greet": {"run": ["echo", "{name}"]}}}).waits
    home.steer(wait.mission, "Be brief.")
    ended = [
        home.settled(home.approve(wait.id).id),
        home.run(repo, Model(BREAK, *[SUBMIT] * 3, decide={"decision": "stop", "reason": "No."})),
        home.cancel(home.run(repo, Model(), max_tokens=10).id),
    ]
    assert [each.status for each in ended] == ["verified", "no_go", "cancelled"]
    for each in ended:
        home.archived(each.id)
    cut_off = Model(*IN_FLIGHT, intercept=lambda request: refusal(401) if request.step == 1 else None)
    assert home.run(repo, cut_off).status == "waiting"


def pack(file):
    with closing(sqlite3.connect(PLACE / "home/temporal/temporal.sqlite")) as db:
        db.execute("VACUUM")
    passing = {"run", "logs", "workspaces", "hooks"}
    with tarfile.open(file, "w:xz") as tar:
        for part in ("home", "repo"):
            tar.add(PLACE / part, part, filter=lambda entry: None if Path(entry.name).name in passing else entry)


if __name__ == "__main__":
    cache = platformdirs.user_cache_path()
    os.environ.clear()
    os.environ.update(PATH="/usr/local/bin:/usr/bin:/bin", HOME=str(PLACE / "user"))
    PLACE.mkdir()  # it must be new
    (PLACE / "user").mkdir()
    (PLACE / "user/.cache").symlink_to(cache)  # for the fetched programs, without this machine's path in the record
    repo, home = Repo(PLACE / "repo"), TestHome(PLACE / "home")
    repo.commit({"stats.py": BUGGY})
    home.configure(review="auto", context={"output_chars": 8_000}, retry={"retries": 3})
    try:
        start_the_rest(home, repo)
        run_missions(home, repo)
        home.down()
        pack(Path(__file__).with_name(f"{version('argus-runtime')}.tar.xz"))
    finally:
        home.down()
        shutil.rmtree(PLACE)
