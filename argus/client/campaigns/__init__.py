"""Campaigns, for the command line and the dashboard.

Reading needs only the campaign's record, so it works with Temporal down. Whatever changes a campaign
starts the server and a worker if need be, and returns once `get()` reflects the change.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from argus.client.campaigns.views import CampaignView
from argus.client.control import Control
from argus.client.records import Records
from argus.config import contract_file
from argus.config.campaign import backlog_file
from argus.config.campaign.flags import BudgetFlags, CampaignFlags
from argus.config.documents import from_flags
from argus.config.fleet import located
from argus.config.settings import Bounds, Overrides, Settings
from argus.core.campaign import orders
from argus.core.campaign.backlog import Item
from argus.core.campaign.budget import Cap
from argus.core.campaign.state import Campaign
from argus.core.errors import ArgusError, InputError
from argus.core.mission.evidence import Names
from argus.core.text import count, headline, sendable
from argus.store.campaigns import CampaignRecords
from argus.store.credentials import Credentials

FilePath = str | os.PathLike[str]
Figure = float | str | None

_POLL_SECONDS = 0.05
_ANSWER_SECONDS = 120


class Campaigns:
    """A campaign is named by its name, a unique prefix of its id, or `last`. Bad input raises `InputError`."""

    def __init__(self, home: FilePath | None = None, *, on_notice: Callable[[str], None] | None = None) -> None:
        self._home = located(home)
        self._records = Records(self._home)
        self._kept = CampaignRecords(self._records.store)
        self._deployment = self._records.deployment
        self._credentials = Credentials(self._home.credentials)
        self._tell = on_notice or (lambda text: None)
        self._up = Control(self._records, self._tell).up

    # Reading

    def all(self) -> list[CampaignView]:
        """The newest first."""
        return [self._view(each) for each in self._kept.all()]

    def get(self, campaign: str, *, fetch: bool = False) -> CampaignView:
        """With `fetch`, a fleet's branch is brought up to date in this client's repository, if it can be."""
        state = self._find(campaign)
        if fetch:
            with self._as_notice():
                self._deployment.fetch_campaign(state)
        return self._view(state)

    # Changing

    def create(
        self,
        intent: str | None = None,
        *,
        repo: FilePath = ".",
        verify: Sequence[str] = (),
        may_change: Sequence[str] = (),
        network: Sequence[str] = (),
        contract: FilePath | None = None,
        runner: str | None = None,
        upstream: str | None = None,
        backlog: FilePath | None = None,
        issues: str | None = None,
        daemons: Sequence[str] = (),
        **options: Figure,
    ) -> CampaignView:
        """`options` are the other flags of `argus campaign create`, such as `every="6h"` and `daily_tokens="5M"`."""
        from argus.client import repository
        from argus.client.campaigns.create import new_campaign, on_forge
        from argus.client.launch.spec import SpecBuilder

        if issues is not None:
            self._deployment.require("pull_request")
        usual = from_flags(Overrides, **{key: options.pop(key) for key in Overrides.model_fields if key in options})
        flags, file = from_flags(CampaignFlags, **options), Path(contract).expanduser() if contract else None
        written = contract_file.load(
            file, intent=intent, verify=verify, may_change=may_change, network=network, runner=runner
        )
        if issues and not written.intent.strip():
            written = written.model_copy(update={"intent": f"Resolve the issues that are labelled {issues}."})
        if not written.intent.strip():
            raise InputError('The campaign has no intent. Say what it is for: argus campaign create "Add type hints".')
        if any(each.name == flags.name for each in self._kept.all()):
            raise InputError(f"There is a campaign {flags.name} already. Choose another --name.")
        settings = Settings.of_repository(self._home, repository.root_of(repo), self._tell, written, usual)
        now = datetime.now(UTC)
        self._home.create()
        builder = SpecBuilder(settings, repository.find(repo, settings.projects), self._home, os.environ, self._tell)
        chosen = Bounds(max_tokens=usual.max_tokens or written.max_tokens, max_cost=usual.max_cost or written.max_cost)
        # A lease is for one mission, so the configuration's do not apply.
        pattern = builder.spec(written.model_copy(update={"leases": written.leases}), file)
        if self._home.cluster:
            pattern = pattern.but(searchable=self._records.remote.survey().searchable)
        if issues is None:
            campaign = new_campaign(pattern, flags, chosen, upstream, now)
        else:
            campaign = on_forge(new_campaign(pattern, flags, chosen, None, now), issues, upstream, builder, self._tell)
        first = orders.Add(items=self._read(backlog), daemons=_commands(daemons))
        return self._start(orders.obey(campaign, first, now), builder.secrets)

    def add(
        self,
        campaign: str,
        text: str | None = None,
        *,
        name: str | None = None,
        priority: int | str | None = None,
        needs: Sequence[str] = (),
        verify: Sequence[str] = (),
        file: FilePath | None = None,
        daemons: Sequence[str] = (),
    ) -> CampaignView:
        """One item, a file of them, daemons, or all three. `name` is the item's id. What is there already stays."""
        state, items = self._find(campaign), self._read(file)
        if text is not None:
            try:
                fields = {"text": text, "id": name, "priority": priority, "needs": needs, "verify": verify}
                items = (*items, backlog_file.item(fields))
            except ValueError as error:
                raise InputError(str(error)) from None
        elif name or priority is not None or needs or verify or not (file or daemons):
            raise InputError("Give an item's text, --file or --daemon. The other flags go with a text.")
        if known := [state.backlog.items[item.id] for item in items if item.id in state.backlog.items]:
            states = ", ".join(sorted({item.state for item in known}))
            self._tell(f"The backlog already has {len(known)} of these ({states}).")
        view = self._order(state, orders.Add(items=items, daemons=_commands(daemons)))
        if added := [item.id for item in items if item.id not in state.backlog.items]:
            self._tell(f"Added {Names.of(added)}.")
        return view

    def drop(self, campaign: str, item: str) -> CampaignView:
        """Items that need it stay blocked."""
        return self._order(self._find(campaign), orders.Drop(item=sendable(item.strip().lower())))

    def drop_daemon(self, campaign: str, command: str) -> CampaignView:
        return self._order(self._find(campaign), orders.Dismiss(daemon=sendable(command.strip())))

    def retry(self, campaign: str, item: str) -> CampaignView:
        """Queue a failed or dropped item again."""
        return self._order(self._find(campaign), orders.Retry(item=sendable(item.strip().lower())))

    def pause(self, campaign: str) -> CampaignView:
        """Nothing more starts. Missions that are under way go on, and land."""
        return self._order(self._find(campaign), orders.Pause())

    def resume(
        self, campaign: str, *, max_tokens: Figure = None, max_cost: Figure = None, **budgets: Figure
    ) -> CampaignView:
        """`budgets` are any of `daily_tokens`, `daily_cost`, `total_tokens` and `total_cost`."""
        state, flags = self._find(campaign), from_flags(BudgetFlags, **budgets)
        each = from_flags(Bounds, max_tokens=max_tokens, max_cost=max_cost)
        if flags.daily_cost or flags.total_cost or each.max_cost:
            from argus.client.launch.spec import require_prices

            require_prices([*state.pattern.routes.values(), tuple(state.pattern.named_models.values())])
        limits = Cap(tokens=each.max_tokens, cost_usd=each.max_cost)
        return self._order(state, orders.Unpause(daily=flags.daily, total=flags.total, each=limits))

    def trigger(self, campaign: str) -> CampaignView:
        """Have a wave begin now, whatever the Schedule says."""
        state = self._find(campaign)
        with self._as_notice():
            self._deployment.sync_campaign(state, None)
        return self._order(state, orders.Trigger())

    def sync(self, campaign: str, *, repo: FilePath | None = None) -> CampaignView:
        """Send a fleet the upstream and your own commits on the branch, and fetch the branch.

        `repo` is a clone for this client to use from now on.
        """
        from argus.client import repository

        state = self._find(campaign)
        self._deployment.sync_campaign(state, repository.find(repo, {}).root if repo else None)
        return self._view(state)

    def delete(self, campaign: str, *, force: bool = False) -> CampaignView:
        """Returns it as it was. Its branch and its missions' records stay. `force` cancels unfinished missions."""
        from argus.client.temporal_calls import NotRunning

        state = self._find(campaign)
        self._deployment.fetch_campaign(state)  # the store may have the only copy
        self._up()
        try:
            self._records.remote.order(state.id, orders.Delete(force=force))
            self._await(state, lambda now: now is None)
        except NotRunning:  # it has ended, or was terminated
            self._records.remote.unschedule(state.id)
            self._credentials.forget(state.id)
            self._kept.erase(state.id)
        self._deployment.fetch_campaign(state)  # something may have landed meanwhile
        self._deployment.forget_campaign(state)
        return self._view(state)

    @contextmanager
    def _as_notice(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._tell(str(error))

    def _find(self, name: str) -> Campaign:
        name, every = name.strip().lower(), self._kept.all()
        named = every[:1] if name == "last" else [each for each in every if each.name == name]
        found = named or [each for each in every if name and each.id.startswith(name)]
        if len(found) > 1:
            raise InputError(f"{name} could be any of {', '.join(each.id for each in found)}. Type more of the id.")
        if not found:
            raise InputError(f"There is no campaign {headline(name)!r}. See `argus campaign list`.")
        return found[0]

    def _read(self, file: FilePath | None) -> tuple[Item, ...]:
        if file is None:
            return ()
        items, finished, unread = backlog_file.load(Path(file).expanduser())
        if finished:
            self._tell(f"Left out {count(finished, 'item')} marked as done.")
        if unread:
            self._tell(f"Not read: {headline(', '.join(unread), 200)}.")
        return items

    def _start(self, campaign: Campaign, secrets: dict[str, str]) -> CampaignView:
        for note in self._deployment.send_campaign(campaign):
            self._tell(note)
        self._up()
        for name, value in secrets.items():
            self._credentials.put(name, value)
        self._records.remote.start_campaign(campaign)
        started = self._await(campaign, lambda now: now and (now.founded or now.ending))
        assert started
        if not started.founded:
            self._kept.erase(campaign.id)
            self._deployment.forget_campaign(campaign)
            raise InputError(started.ending)
        return self.get(started.id, fetch=True)

    def _order(self, state: Campaign, instruction: orders.Instruction) -> CampaignView:
        from argus.client.temporal_calls import NotRunning

        if state.ending:
            raise InputError(f"The campaign {state.name} has ended. {state.ending}")
        self._up()
        try:
            self._records.remote.order(state.id, instruction)
        except NotRunning:
            raise InputError(
                f"The workflow of the campaign {state.name} has closed. `argus campaign delete {state.name}` clears it."
            ) from None
        return self.get(state.id)

    def _await(self, campaign: Campaign, done: Callable[[Campaign | None], object]) -> Campaign | None:
        deadline = time.monotonic() + _ANSWER_SECONDS
        while not done(now := self._kept.get(campaign.id)):
            if time.monotonic() > deadline:
                raise ArgusError(f"That is taking a while, and goes on. See `argus campaign show {campaign.name}`.")
            time.sleep(_POLL_SECONDS)
        return now

    def _view(self, campaign: Campaign) -> CampaignView:
        return CampaignView.of(campaign, datetime.now(UTC), is_down=self._records.is_down)


def _commands(written: Sequence[str]) -> tuple[str, ...]:
    commands = tuple(sendable(each.strip()) for each in ([written] if isinstance(written, str) else written))
    if not all(0 < len(command) <= 2_000 for command in commands):
        raise InputError("--daemon takes a command of 1 to 2,000 characters.")
    return commands
