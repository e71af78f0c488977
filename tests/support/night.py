"""One night's work in a home of its own. Each part runs when it is first asked for, and is then shared."""

import os
import subprocess
from contextlib import ExitStack
from functools import cached_property

from argus.demo.loopback import serving
from support.campaigns import CampaignModel, TestCampaigns, job
from support.chat import ChatModel
from support.dashboard import HOSTILE
from support.effects import Publisher
from support.home import ARGUS, KEY, PYTEST, TestHome
from support.model import BREAK, FIX, SUBMIT, Model, bash, edit, effect, plan, read, submit, write
from support.repo import BUGGY, IGNORED, TESTS, Repo

SPREAD = "\n\ndef spread(xs):\n    return max(xs) - min(xs)\n"
MARKDOWN = f"**Divided** by `len(xs)`. [Docs](javascript:alert(1)) ![](http://127.0.0.1:1/x.png) {HOSTILE}"


class Night:
    def __init__(self, folder):
        self.folder, self.home, self._stack = folder, TestHome(folder / "home"), ExitStack()
        self._stack.callback(self.home.close)
        self.home.configure(max_revisions=0)

    def close(self):
        self._stack.close()

    def model(self, *steps, **options):
        self._stack.callback((model := Model(*steps, **options)).close)
        return model

    def repository(self, name):
        repo = Repo(self.folder / name)
        repo.commit({"stats.py": BUGGY, "tests/test_stats.py": TESTS, ".gitignore": IGNORED})
        return repo

    @cached_property
    def repo(self):
        return self.repository("work/stats")

    @cached_property
    def namesake(self):
        return self.repository("clients/stats")

    @cached_property
    def mended(self):
        """Rejected twice for one patch, and then verified, with a new test, an untested line and two lessons."""
        wrong = BREAK, submit(summary="Scaled the total.")
        right = [
            FIX,
            edit("stats.py", "/ len(xs)\n", f"/ len(xs)\n{SPREAD}"),
            write("tests/test_one.py", "from stats import mean\n\n\ndef test_one():\n    assert mean([5]) == 5\n"),
        ]
        lessons = [{"kind": "fact", "text": text} for text in ("mean() rests on total().", "Tests need no network.")]
        remarks = [
            {"path": "stats.py", "quote": "return total(xs) / len(xs)", "text": "An empty list still raises."},
            {"path": "stats.py", "quote": "no such line", "text": "The module has no docstring."},
        ]
        model = self.model(
            *(*wrong, *wrong, right, submit(summary=MARKDOWN, assumptions=["Lists are not empty."], lessons=lessons)),
            propose_plan=[{**plan({"id": "work"}), "approach": each} for each in ("Scale.", "Scale again.", "Divide.")],
            give_verdict={"verdict": "accept", "reason": "The divisor is right.", "admit": [0, 1], "remarks": remarks},
        )
        terms = {"verify": [{"run": PYTEST, "evidence_time": "1m"}]}
        view = self.home.run(self.repo, model, terms=terms, max_attempts=3, review="always")
        assert view.status == "verified", view.reason
        return view.id

    @cached_property
    def failed(self):
        """With a draft. Its model mends that, if it is asked again."""
        mend = [edit("stats.py", " * 1.5", ""), FIX], submit(replies={"1": "The factor is gone."})
        return self.home.run(self.namesake, self.model(BREAK, SUBMIT, *mend), "Speed up total().", max_attempts=1).id

    @cached_property
    def publisher(self):
        return Publisher(self.folder / "published", self.namesake)

    def launch_to_publish(self):
        terms = self.publisher.terms(description="Uploads the package to the index.", env=["HOME"])
        model = self.model(FIX, effect("publish", version="1.4"), SUBMIT)
        return self.home.launch(self.namesake, model, "Release 1.4.", terms=terms)

    def launch_to_ask(self):
        (playbook := self.folder / "ship.yaml").write_text(
            "tasks: [{id: ship, ask: 'Ship it?', outcomes: ['yes', 'no'], on: {'yes': next, 'no': fail}},"
            " {id: fix, goal: Fix it., needs: ship}]"
        )
        return self.home.launch(self.namesake, self.model(FIX, SUBMIT), playbook=playbook)

    def launch_to_amend(self):
        amend = "request_amendment", {"paths": ["tests/**"], "reason": "The test expects the wrong mean."}
        bend = edit("tests/test_stats.py", "mean([2, 4]) == 3", "mean([2, 4]) == 2")
        return self.home.launch(self.namesake, self.model([amend, bend], SUBMIT), verify=[PYTEST])

    @cached_property
    def campaigns(self):
        self._stack.callback((model := CampaignModel()).close)
        self._stack.callback((campaigns := TestCampaigns(self.home, self.repo, model)).close)
        return campaigns

    @cached_property
    def stuck_campaign(self):
        """Its first result cannot land, since its branch is checked out. Three more items are queued."""
        items = (job(f"touch {name}") for name in "abcd")
        campaign = self.campaigns.begin(*items, wave_size=1, name="tidy")
        self.repo.git("worktree", "add", "-q", self.folder / "review", "argus/campaign-tidy")
        self.campaigns.wave(campaign)
        return campaign

    @cached_property
    def chat(self):
        model = ChatModel([[read("stats.py"), bash("exit 3")], MARKDOWN])
        with serving(model) as model.url:
            command = [ARGUS, "-p", f"Why is the mean off? {HOSTILE}", *model.flags, "--permission-mode", "yolo"]
            env = {**os.environ, "ARGUS_HOME": str(self.home.path), "OPENAI_API_KEY": KEY}
            subprocess.run(command, cwd=self.repo.path, env=env, input=b"", capture_output=True, check=True)
        return self.home.chats()[0].id
