"""The Python client. The command line is built on it.

Reading needs only the journal and the store, so it works with Temporal down. Whatever changes a mission starts the
server and a worker if need be, and returns once `mission()` reflects the change.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from argus.client.control import Control
from argus.client.records import Records
from argus.client.views import ChatView, ComparisonView, LeaseView, LogLine, MissionView, PlaybookView, WaitView
from argus.client.views.current import Viewer
from argus.config.fleet import located
from argus.core.authority.waits import LONGEST_GUIDANCE, Answer, Approve, Reply, Resolve, Say
from argus.core.errors import InputError
from argus.core.mission.state import Mission
from argus.core.text import headline, sendable
from argus.core.units import parse_seconds
from argus.store.chats import Chats
from argus.system.files import work_tree_of

if TYPE_CHECKING:
    from argus.client.launch.comments import LineComment
    from argus.config.settings import Overrides


class Client:
    """A mission is named by its id, a unique prefix of that, or `last`. Bad input raises `InputError`."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        on_notice: Callable[[str], None] | None = None,
        cwd: str | os.PathLike[str] | None = None,
    ) -> None:
        """`on_notice` is told of choices made on the caller's behalf, such as which test command is used.

        If `cwd` is in a repository, `last` is that repository's last mission, and `apply` writes to no other.
        """
        self._home = located(home)
        self._records = Records(self._home, work_tree_of(cwd) if cwd else None)
        self._tell = on_notice or (lambda text: None)
        self._control = Control(self._records, self._tell)

    # Reading

    def missions(self, *, limit: int | None = None) -> list[MissionView]:
        """The newest first."""
        entries = self._records.journal.entries(limit=-1 if limit is None else limit)
        return list(map(Viewer(self._records).view, map(self._records.as_it_stands, entries)))

    def mission(self, mission: str) -> MissionView:
        return Viewer(self._records).view(self._records.entry(mission))

    def waits(self) -> list[WaitView]:
        return [wait for entry in self._records.alive() for wait in MissionView.of(entry).waits]

    def log(self, mission: str) -> list[LogLine]:
        events = self._records.journal.events(self._records.entry(mission).mission.id)
        return [line for _, envelope in sorted(events, key=lambda each: each[1].order) for line in LogLine.of(envelope)]

    def diff(self, mission: str, *, masked: bool = False) -> bytes:
        """The patch of the result, or else of the draft or the accepted tasks. For a wait, the one that it shows.

        A `masked` patch is for reading: it quotes no secret, and so may not apply.
        """
        from argus.client.apply import exact_patch

        if "-w" in mission:
            approval_evidence = self._records.wait(mission)[1].approval_evidence
            return self._records.store.get(approval_evidence.patch.ref) if approval_evidence else b""
        state = self._records.entry(mission).mission
        if not (work := state.work):
            return b""
        return self._records.store.get(work.whole.ref) if masked else exact_patch(self._records, state, work)

    def compare(self, a: str, b: str) -> ComparisonView:
        from argus.client.views.comparison import compare

        return compare(self._records, a, b)

    def chats(self) -> list[ChatView]:
        """The latest first."""
        return [ChatView.of(chat) for chat in Chats(self._home.chats).all(self._tell)]

    def export(self, name: str) -> Iterator[str]:
        """The trajectories of a chat, a mission or one of its sessions, as JSON lines with keys masked."""
        from argus.client.views.trajectories import export

        return export(self._records, name)

    def report(self, mission: str, *, full: bool = True) -> str:
        """In Markdown, from recorded facts. The short form is the one that a pull request gets."""
        from argus.client.views.report import report, short_report

        entry = self._records.entry(mission)
        view = Viewer(self._records).view(entry)
        return (
            report(entry.mission, view, self.diff(mission, masked=True)) if full else short_report(entry.mission, view)
        )

    # Starting, following and taking the work

    def start(
        self,
        intent: str | None = None,
        *,
        repo: str | os.PathLike[str] | None = None,
        background: str | None = None,
        follows: str | None = None,
        pr: bool = False,
        label: str | None = None,
        verify: Sequence[str] = (),
        must_pass: Sequence[str] = (),
        may_change: Sequence[str] = (),
        network: Sequence[str] = (),
        old_tests: str | None = None,
        contract: str | os.PathLike[str] | None = None,
        playbook: str | os.PathLike[str] | None = None,
        runner: str | None = None,
        model: str | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        sandbox: str | None = None,
        review: str | None = None,
        permission_mode: str | None = None,
        max_attempts: int | str | None = None,
        max_tokens: int | str | None = None,
        max_cost: float | str | None = None,
        max_time: float | str | None = None,
    ) -> MissionView:
        """Start a mission, and return once it has its copy of the working tree. Arguments override the contract.

        `follows` names a mission that has ended, whose result or draft this one goes on from. The intent may be the
        URL of an issue, and `pr` approves the push of the branch and one pull request.
        """
        from argus.client.launch.launcher import ForgeFlags, Launcher
        from argus.config import contract_file

        flags = overrides(
            model=model,
            base_url=base_url,
            sandbox=sandbox,
            review=review,
            old_tests=old_tests,
            permission_mode=permission_mode,
            max_attempts=max_attempts,
            max_tokens=max_tokens,
            max_cost=max_cost,
            max_time=max_time,
        )
        file = Path(contract).expanduser() if contract else None
        written = contract_file.load(
            file,
            intent=intent,
            background=background,
            verify=verify,
            must_pass=must_pass,
            may_change=may_change,
            network=network,
            playbook=Path(playbook).expanduser() if playbook else None,
            runner=runner,
        )
        launcher = Launcher(self._records, self._control, self._tell, api_key, ForgeFlags(pr, label or ""))
        return (
            launcher.follow_up(follows, repo, written, file, flags)
            if follows
            else launcher.start(repo, written, file, flags)
        )

    def request_changes(self, mission: str, comments: Sequence["LineComment"], text: str = "") -> MissionView:
        """Start a follow-up that addresses comments on lines of a mission's patch, and `text` about the whole."""
        from argus.client.launch.comments import intent_for

        state = self._records.entry(mission).mission
        intent = intent_for(state.contract.intent, self.diff(state.id, masked=True), comments, text)
        return self.start(intent, repo=state.spec.sandbox_spec.repo, follows=state.id)

    def replay(
        self,
        mission: str,
        step: str,
        *,
        model: str | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        text: str | None = None,
        inputs: Mapping[str, str] | None = None,
        max_tokens: int | str | None = None,
        max_cost: float | str | None = None,
        max_time: float | str | None = None,
    ) -> MissionView:
        """Start a new mission from one of `MissionView.steps`, and return once it has the snapshots.

        `text` replaces a task's goal, command or question, or for a stage the intent. `inputs` replace a task's.
        """
        from argus.client.launch.launcher import Launcher
        from argus.client.launch.replay import Edits

        flags = overrides(model=model, base_url=base_url, max_tokens=max_tokens, max_cost=max_cost, max_time=max_time)
        launcher = Launcher(self._records, self._control, self._tell, api_key)
        return launcher.replay(mission, step, Edits(text, inputs or {}, flags))

    def follow(
        self,
        mission: str,
        *,
        on_line: Callable[[LogLine], None] = lambda line: None,
        until: Callable[[MissionView], bool] = lambda view: view.status != "running",
    ) -> MissionView:
        """Block until the mission ends, waits or is paused. `on_line` gets its log, from the start.

        A mission that is to have a pull request counts as running until that is open.
        """
        first, position = self.mission(mission), 0

        def is_done(view: MissionView) -> bool:
            return not (view.awaits_request and not view.waits) and (until(view) or bool(view.ended_at))

        if not is_done(first):
            self._control.up()

        def look() -> MissionView | None:
            nonlocal position
            view = MissionView.of(
                self._records.entry(first.id)
            )  # before the log, so that the log has all that led to it
            done = is_done(view)
            for arrival, envelope in self._records.journal.events(first.id, position):
                position = arrival
                for line in LogLine.of(envelope):
                    on_line(line)
            return view if done else None

        view = Viewer(self._records).marked(self._control.poll(first.id, look, None))
        try:
            return self.fetch(view.id) if view.branch and self._records.deployment.awaits_branch(view.id) else view
        except InputError as error:
            self._tell(f"{error}\nThe work is kept: `argus fetch {view.id} [--repo DIR]` makes its branch.")
            return view

    def fetch(self, mission: str, *, repo: str | os.PathLike[str] | None = None) -> MissionView:
        """Make a fleet's result a branch in the repository that it began from, or in another clone of that."""
        from argus.client import repository

        state = self._records.entry(mission).mission
        root = repository.find(repo, {}).root if repo else Path(state.spec.sandbox_spec.repo)
        for note in self._records.deployment.make_branch(state, root).notes:
            self._tell(note)
        return self.mission(state.id)

    def playbook(self, file: str | os.PathLike[str], *, contract: str | os.PathLike[str] | None = None) -> PlaybookView:
        """Compile a playbook, and run nothing. With a contract, its effects and limits are checked too."""
        from argus.client.launch import task_models
        from argus.config import contract_file

        written = contract_file.load(Path(contract).expanduser()) if contract else None
        settings = self._control.settings(*filter(None, [written]))
        return PlaybookView.of(task_models.checked(Path(file).expanduser(), settings, written))

    def apply(self, mission: str, *, partial: bool = False, draft: bool = False) -> bool:
        """Put the patch into the working tree; False if it is there already.

        For a mission with no result, `draft` takes its best attempt and `partial` only its accepted tasks.
        """
        from argus.client import apply

        state = self._records.entry(mission).mission
        root = apply.repository_of(state, self._records.repository)
        return apply.apply(self._records, state, root, apply.chosen(state, partial=partial, draft=draft))

    def discard(self, mission: str) -> MissionView:
        """Mark the work as unwanted, and delete its branch if nothing of the user's is on it. The record stays."""
        from argus.client.discard import discard

        state = self._records.entry(mission).mission
        discard(self._records, state, self._tell)
        return self.mission(state.id)

    def pull_request(self, mission: str) -> MissionView:
        """Push the branch, open its pull request and follow that. Returns once it is open, or waits for an answer."""
        from argus.client.forges.requests import Requests

        return Requests(self._records, self._control, self._tell).open(mission)

    def update(self, mission: str, *, base: str | None = None) -> MissionView | None:
        """Start a mission that merges the base into this one's branch. None if the branch has all of the base."""
        from argus.client.forges.requests import Requests

        return Requests(self._records, self._control, self._tell).update(mission, base)

    # Answering and steering

    def pause(self, mission: str) -> MissionView:
        """A model call or a command that is under way runs to its end."""
        return self._control.signal(self._records.unended(mission), "pause", done=lambda now: now.paused)

    def resume(
        self,
        mission: str,
        *,
        max_tokens: int | str | None = None,
        max_cost: float | str | None = None,
        max_time: float | str | None = None,
        model: str | None = None,
        base_url: str | None = None,
    ) -> MissionView:
        """Answer a pause, a spent budget or a provider's trouble. Keys are read afresh."""
        from argus.client.launch.resume import resume

        flags = overrides(max_tokens=max_tokens, max_cost=max_cost, max_time=max_time, model=model, base_url=base_url)
        state = self._records.unended(mission, or_followed=True)
        return resume(self._records, self._control, state, flags, self._tell)

    def steer(self, mission: str, text: str) -> MissionView:
        """The role at work gets it at its next turn, and every later one in its brief."""
        state, text = self._records.unended(mission), sendable(text.strip())
        if not 0 < len(text) <= LONGEST_GUIDANCE:
            raise InputError(f"Guidance must be 1 to {LONGEST_GUIDANCE:,} characters, and this has {len(text):,}.")
        return self._control.signal(state, "steer", text, done=lambda now: text in now.guidance[len(state.guidance) :])

    def cancel(self, mission: str) -> MissionView:
        """An effect that has begun runs to its end first. A pull request stays open, and is followed no further."""
        state = self._records.unended(mission, or_followed=True)
        return self._control.signal(state, "cancel", done=lambda now: False, seconds=None)

    def approve(self, wait: str, *, uses: int = 1, expires: float | str | None = None) -> MissionView:
        if uses < 1:
            raise InputError(f"--uses must be at least 1, not {uses}.")
        seconds = _seconds(expires)
        return self._control.answer(
            wait, "approve", "approve", lambda name: Approve(wait=name, uses=uses, expires_in_seconds=seconds)
        )

    def deny(self, wait: str) -> MissionView:
        return self._control.answer(wait, "deny", "deny", lambda name: name)

    def answer(self, wait: str, text: str) -> MissionView:
        """Answer a playbook's question."""
        asked, text = self._records.wait(wait)[1], sendable(text.strip())
        if asked.choices is not None and (
            len(text) > LONGEST_GUIDANCE or not asked.takes(Answer(reply="answer", text=text))
        ):
            wanted = f"one of: {', '.join(asked.choices)}" if asked.choices else f"1 to {LONGEST_GUIDANCE:,} characters"
            raise InputError(f"The answer to {asked.id} must be {wanted}.")
        return self._control.answer(wait, "answer", "answer", lambda name: Say(wait=name, text=text))

    def resolve(self, wait: str, *, happened: bool) -> MissionView:
        reply: Reply = "happened" if happened else "did_not_happen"
        return self._control.answer(wait, reply, "resolve", lambda name: Resolve(wait=name, happened=happened))

    def grant(
        self,
        mission: str,
        effect: str,
        args: Mapping[str, str] | None = None,
        *,
        uses: int = 1,
        expires: float | str | None = None,
    ) -> LeaseView:
        """Approve one exact action in advance."""
        from argus.client.launch.spec import grant_for

        state = self._records.unended(mission)
        grant = grant_for(state.spec, effect, args or {}, uses, _seconds(expires))

        def issued(now: Mission) -> list[str]:
            return [
                name for name, lease in now.leases.items() if name not in state.leases and lease.action == grant.action
            ]

        view = self._control.signal(state, "grant", grant, done=issued)
        if names := issued(self._records.entry(state.id).mission):
            return next(lease for lease in view.leases if lease.id == names[0])
        raise InputError(f"Mission {state.id} ended before the lease could be granted.")

    def revoke(self, lease: str) -> MissionView:
        state = self._records.unended(lease.partition("-")[0])
        if lease not in state.leases:
            raise InputError(f"There is no lease {headline(lease)!r}. See `argus leases list`.")
        return self._control.signal(state, "revoke", lease, done=lambda now: now.leases[lease].revoked)

    def up(self) -> None:
        """Start the embedded server and a background worker, and replace a worker that runs other code."""
        self._control.up()

    def down(self) -> None:
        """Stop them. Missions lose nothing, and go on after `up`."""
        self._records.local.down()


def overrides(**values: object) -> "Overrides":
    from argus.config.documents import from_flags
    from argus.config.settings import Overrides

    return from_flags(Overrides, **values)


def _seconds(duration: float | str | None) -> float | None:
    try:
        return None if duration is None else parse_seconds(duration)
    except ValueError as error:
        raise InputError(f"--expires {error}.") from None
