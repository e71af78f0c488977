"""A campaign's client for tests, and a scripted model whose Engineer does whatever its item says."""

import asyncio
import json
import re
from contextlib import ExitStack

from argus.client.campaigns import Campaigns
from argus.core.campaign.signals import Wake
from argus.demo.loopback import HttpResponse, reply, serving
from argus.temporal.schedules import schedule_id
from argus.upkeep.audit import replay
from support.home import IS_INTACT, eventually
from support.model import AGREEABLE, SUBMIT, bash

TIMEOUT_SECONDS = 90


def job(command):
    """An item's text."""
    return f"Run <<{command}>>"


class CampaignModel:
    """`script` may answer for any role. Given the closing tool and the brief, it returns a call or a response."""

    def __init__(self):
        self.script = lambda closing, brief: None
        self.commands, self.submissions = {}, {}
        """By words in its brief: what the Engineer runs in place of its item's command, and what it submits."""
        self.briefs = []
        self._stack = ExitStack()
        self.url = self._stack.enter_context(serving(self._respond))

    def close(self):
        self._stack.close()

    def _respond(self, raw, authorization):
        body = json.loads(raw)
        closing = body["tools"][-1]["function"]["name"]
        brief = "\n".join(each["content"] for each in body["messages"] if each["role"] == "user")
        self.briefs.append((closing, brief))
        answer = self.script(closing, brief) or self._usual(closing, brief, body["messages"])
        return answer if isinstance(answer, HttpResponse) else reply(raw, answer)

    def _usual(self, closing, brief, messages):
        if closing != "submit":
            return closing, AGREEABLE[closing]
        if any(message["role"] == "tool" for message in messages):
            return next((call for words, call in self.submissions.items() if words in brief), SUBMIT)
        given = next((command for words, command in self.commands.items() if words in brief), None)
        return bash(given or re.search("<<(.*?)>>", brief)[1])


class TestCampaigns(Campaigns):
    __test__ = False

    def __init__(self, home, repo, campaign_model):
        super().__init__(home.path)
        self.home, self.repo, self.campaign_model = home, repo, campaign_model

    def begin(self, *texts, **options):
        usual = {
            "every": None if "cron" in options else "300d",
            "verify": [IS_INTACT],
            "model": "openai-chat:scripted",
            "base_url": self.campaign_model.url,
        }
        campaign = self.create("Keep the project tidy.", repo=self.repo.path, **{**usual, **options}).id
        for text in texts:
            self.add(campaign, text)
        return campaign

    def when(self, campaign, condition):
        return eventually(lambda: condition(view := self.get(campaign)) and view, TIMEOUT_SECONDS)

    def wave(self, campaign):
        """Trigger one, and see it to its end."""
        before = len(self.get(campaign).waves)
        self.trigger(campaign)
        return self.when(campaign, lambda view: len(view.waves) > before and view.waves[-1].ended_at)

    def file(self, view, path):
        return self.repo.git("show", f"{view.branch}:{path}").decode()

    def run_id(self, campaign):
        return self._temporal(lambda client: client.get_workflow_handle(campaign).describe()).run_id

    def terminate(self, workflow):
        self._temporal(lambda client: client.get_workflow_handle(workflow).terminate())

    def continue_as_new(self, campaign):
        """Fill its history with wakes that its first wave has served."""
        first_run, wake = self.run_id(campaign), Wake(due_at=self.get(campaign).created_at)

        async def send(client):
            await asyncio.gather(*(client.get_workflow_handle(campaign).signal("wake", wake) for _ in range(50)))

        eventually(lambda: self._temporal(send) or self.run_id(campaign) != first_run, TIMEOUT_SECONDS)

    def replays(self, campaign):
        runs = self._records.remote.latest_run(campaign)
        return not asyncio.run(replay(self._records.store, runs, []))

    def schedule(self, campaign, call):
        return self._temporal(lambda client: call(client.get_schedule_handle(schedule_id(campaign))))

    def _temporal(self, call):
        remote = self._records.remote
        return remote.run(call(remote._client))

    def close(self):
        for view in self.all():
            self.delete(view.id, force=True)


def states(view):
    return [item.state for item in view.backlog]
