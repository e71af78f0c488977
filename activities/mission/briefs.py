"""A role's opening: its prompt, its tools, and a brief made from the mission's typed state."""

from asyncio import to_thread
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import jinja2

from argus.activities.mission import excerpts, repository_map
from argus.activities.mission.inspection import describe_protection
from argus.activities.runtime import Runtime, implements
from argus.activities.turn.guidance import GUIDANCE_BYTES, Guidance, folders_with_guidance
from argus.activities.turn.mcp import Catalogue
from argus.activities.turn.models.fences import fenced
from argus.activities.turn.tools import TOOLS, plugins, tool_spec
from argus.activities.workspace.snapshots import Snapshots
from argus.core import activities
from argus.core.errors import InputError
from argus.core.knowledge import DeadEnd
from argus.core.mission import verdicts
from argus.core.mission.attempts import Thread
from argus.core.mission.briefs import Brief
from argus.core.mission.narration import amount_line, patch_line
from argus.core.mission.state import Mission
from argus.core.plan.outputs import Values, as_text
from argus.core.session.context import CHARS_PER_TOKEN, ContextLimits
from argus.core.session.conversation import ToolSpec, UserMessage
from argus.core.session.inquiry import Inquiry
from argus.core.session.ledger import Ledger
from argus.core.session.proposals import JOBS, Job, tool_name
from argus.core.session.transcript import FolderGuidance, Opening, Transcript
from argus.core.skills import Skill, read_skill
from argus.core.text import clip, count, headline, printable, sendable
from argus.core.values import Ref, Tree
from argus.verifiers.runners.pytest import without_progress

_LOOKING = ("read_file", "grep", "glob", "ls", "bash", "read_output")
_WORKING = (
    "edit_file",
    "write_file",
    "start_job",
    "wait_job",
    "stop_job",
    "run_checks",
    "install",
    "keep_file",
    "request_amendment",
    "todo",
    "task",
)
_COMPACT_LOOKING, _COMPACT_WORKING = ("bash", "read_file", "read_output"), ("edit_file", "write_file")
_COMPACT_OUTPUT_CHARS = 2_000
_FULL_SIZE_TOKENS = 100_000
"""The sizes in the templates suit a prompt of this length, and shrink in proportion for a smaller window."""
_MOST_PATHS = 60
_RANKED_FILES = 10
_LEAD_BYTES = 24_000
_LONGEST_WIDE_DIFF = 30_000
_PROMPTS = {file.name: file.read_text("utf-8") for file in Path(__file__).with_name("prompts").glob("*.jinja")}
"""Read at start, so that an install cannot change them under a running worker."""


@cache
def _templates(compact: bool) -> jinja2.Environment:
    """Compact prompts go without markup. A small model takes a text that has it for a document, and copies it out."""

    def heading(title: str) -> str:
        return "" if compact else f"# {title}\n\n"

    def tagged(name: str, text: str) -> str:
        return text if compact else f"<{name}>\n{text}\n</{name}>"

    environment = jinja2.Environment(
        loader=jinja2.DictLoader(_PROMPTS),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"headline": headline, "counted": count, "amount": amount_line, "size": patch_line}
    environment.globals |= {"compact": compact, "fenced": fenced, "heading": heading, "tagged": tagged}
    return environment


def render(template: str, *, compact: bool = False, **values: object) -> str:
    text = _templates(compact).get_template(f"{template}.jinja").render(values)
    return sendable(text.strip())


@implements(activities.BRIEF)
async def brief(runtime: Runtime, request: Brief) -> Thread:
    mission, job = request.mission, request.job
    tree = _tree(request)
    snapshots = runtime.workspaces(mission.spec.sandbox_spec).snapshots
    paths = await snapshots.paths(tree)
    briefing = _BriefBuilder(runtime, request, paths)
    await briefing.read_guidance(snapshots)
    if job == "work" and (thread := mission.current.thread):
        return thread.told(await to_thread(briefing.render, "revision"), pinned=True)
    if briefing.compact and job == "work":
        briefing.code = await to_thread(_code, snapshots, tree, mission)
    elif job == "work":
        leads = (path for path in mission.leads.files if path in paths)
        briefing.files = await _contents(snapshots, tree, leads, int(_LEAD_BYTES * briefing.scale))
    if (
        job in ("contract", "plan", "work")
        and not briefing.compact
        and not (mission.attempt and mission.attempt.thread)
    ):
        briefing.ranked = await to_thread(_ranked, snapshots, tree, mission, int(_RANKED_FILES * briefing.scale))
    if job == "review" and not _has_tools(mission):
        briefing.wide_diff = printable(await snapshots.diff(mission.captured.tree, tree, whole_functions=True))
    catalogue = await _catalogue(runtime, mission) if job == "work" and mission.spec.extensions.servers else Catalogue()
    thread = Thread(head=await to_thread(lambda: runtime.transcripts.begin(briefing.transcript(tree, catalogue))))
    return thread.but(notices=(*catalogue.notices, *(briefing.notices if job == "work" else ())))


@implements(activities.REPORT_CHECKS)
async def report_checks(runtime: Runtime, request: Brief) -> activities.Text:
    mission, attempt = request.mission, request.mission.current
    assert attempt.inspection
    objections = verdicts.objections(mission, attempt, attempt.inspection)
    briefing = _BriefBuilder(runtime, request, ())
    return activities.Text(text=await to_thread(briefing.render, "checks", objections=objections))


@implements(activities.BRIEF_SUB_AGENT)
async def brief_sub_agent(runtime: Runtime, request: activities.BriefSubAgent) -> Thread:
    """A sub-agent has its parent's rules and plain tools, and can neither delegate nor address the mission."""
    parent = await to_thread(runtime.transcripts.load, request.thread.head)
    tools = (tool for tool in parent.opening.tools if tool.name in TOOLS or tool.name in parent.opening.remote)
    opening = parent.opening.but(
        system=render("assist", system=parent.opening.system),
        tools=tuple(tool for tool in tools if tool.name not in ("task", "update_inquiry")),
    )
    pinned = (message for message in parent.messages if isinstance(message, UserMessage) and message.pinned)
    messages = (*pinned, UserMessage(text=f"Your job, as a sub-agent:\n{request.prompt}", pinned=True))
    transcript = Transcript(opening=opening, messages=messages, ledger=Ledger(tree=request.tree))
    return Thread(head=await to_thread(runtime.transcripts.begin, transcript))


async def _catalogue(runtime: Runtime, mission: Mission) -> Catalogue:
    """Listed once, against the base, so that every Engineer has the same tools."""
    sandbox_spec, name = mission.spec.sandbox_spec, f"missions/{mission.id}/mcp/catalogue"
    if kept := await to_thread(runtime.store.recall, name, Catalogue):
        return kept.but(notices=())
    with TemporaryDirectory(dir=runtime.home.missions / mission.id) as folder:
        await runtime.workspaces(sandbox_spec).export(mission.captured.tree, Path(folder))
        listed = await runtime.servers.catalogue(sandbox_spec, Path(folder), mission.spec.extensions.servers)
        await runtime.servers.close(Path(folder))
    return await to_thread(runtime.store.remember, name, listed)


def _tree(request: Brief) -> Tree:
    attempt = request.mission.attempt
    if request.approval_evidence:
        return request.approval_evidence.tree
    if attempt and attempt.work:
        return attempt.work.tree
    return (attempt.seed if attempt else request.mission.seed) or request.mission.tree


class _BriefBuilder:
    def __init__(self, runtime: Runtime, request: Brief, paths: tuple[str, ...]) -> None:
        mission = request.mission
        self._store, self._request, self._paths = runtime.store, request, paths
        self._guidance, self.notices = "", list[str]()
        self._folder_guidance: FolderGuidance | None = None
        self._redact = runtime.redactor(mission.spec.sandbox_spec, _tree(request), told=mission.contract.intent)
        self._role = JOBS[request.job][0]
        task = mission.current.task if request.job == "work" else None
        route = mission.route(self._role, task)
        tokens = min(ContextLimits.of(model, mission.spec.policy.context).prompt for model in route)
        self.compact = mission.is_compact(self._role, task)
        self._in_text = route[0].tool_calls == "text"
        self.files: dict[str, str] = {}
        self.code: list[excerpts.Excerpt] = []
        self.ranked: list[str] = []
        self.wide_diff = ""
        """With whole functions, for a Reviewer who cannot read files."""
        self.scale = min(1, tokens / _FULL_SIZE_TOKENS)
        self._longest_intent = tokens * CHARS_PER_TOKEN // 3
        self._attachments: dict[str, Ref] = {}
        skills = (read_skill(each.content.text) for each in mission.allocation.lessons if each.content.kind == "skill")
        self._skills = {skill.name: skill for skill in skills if isinstance(skill, Skill)}
        self._listed = {**self._skills, **{skill.name: skill for skill in mission.spec.extensions.skills}}

    async def read_guidance(self, snapshots: Snapshots) -> None:
        """From the base, so that no agent writes the rules of a later one."""
        base, room = self._request.mission.captured.tree, int(GUIDANCE_BYTES * self.scale)
        guidance = await to_thread(Guidance, partial(snapshots.read_through_links, base), [""], room)
        self._guidance, self.notices = str(guidance), guidance.notices
        if folders := folders_with_guidance(await snapshots.paths(base)):
            self._folder_guidance = FolderGuidance(base=base, folders=folders, room_bytes=room)

    def transcript(self, tree: Tree, catalogue: Catalogue) -> Transcript:
        mission, job = self._request.mission, self._request.job
        message = UserMessage(text=self.render(job), pinned=True)
        inquiring = job == "work" and mission.current.task.inquiry
        *tools, closing = map(
            tool_spec, _tools(mission, job, self.compact, skills=bool(self._listed), inquiring=inquiring)
        )
        if self.compact and not self._in_text:
            tools = [_narrowed(each, "") if each.name == "edit_file" else each for each in tools]
            closing = _narrowed(closing, message.text)
        opening = Opening(
            sandbox_spec=mission.spec.sandbox_spec,
            system=self.render("compact" if self.compact else self._role),
            tools=(*tools, *catalogue.specs, closing),
            guidance=self._folder_guidance,
            extensions=mission.spec.extensions,
            remote=catalogue.remote,
            attachments=self._attachments,
            skills={name: skill.body for name, skill in self._skills.items()},
            most_output_chars=_COMPACT_OUTPUT_CHARS if self.compact else None,
        )
        return Transcript(
            opening=opening, messages=(message,), ledger=Ledger(tree=tree), inquiry=Inquiry() if inquiring else None
        )

    def render(self, template: str, **more: object) -> str:
        mission = self._request.mission
        text = render(
            template,
            mission=mission,
            contract=mission.contract,
            approval_evidence=self._request.approval_evidence,
            role=self._role,
            compact=self.compact,
            in_text=self._in_text,
            files=self.files,
            code=self.code,
            with_tools=self._request.job != "review" or _has_tools(mission),
            wide_diff=self.wide_diff if len(self.wide_diff) < _LONGEST_WIDE_DIFF * self.scale else "",
            reviewer_tests=mission.tests_for(mission.attempt) if mission.attempt else (),
            hidden=[each.name for each in mission.contract.all_checks if each.held_out],
            intent=self._excerpt("intent", mission.contract.intent, self._longest_intent),
            background=self._excerpt("background", mission.contract.background, self._longest_intent // 2),
            layout=repository_map.layout(self._paths, int(_MOST_PATHS * max(self.scale, 0.25))),
            ranked=self.ranked,
            guidance=self._guidance,
            protection=describe_protection(mission.contract),
            skills=self._listed.values(),
            earlier_dead_ends=self._earlier_dead_ends(),
            runner=mission.attempt and mission.spec.runner_for(mission.attempt.task),
            inputs=self._inputs(),
            outputs=self._outputs() if template == "review" else {},
            stored=self._stored,
            goal=self._excerpt("task", mission.attempt.task.goal, self._longest_intent // 2) if mission.attempt else "",
            account=self._request.account,
            other_tasks=self._request.other_tasks,
            **more,
        )
        return self._redact(text)

    def _earlier_dead_ends(self) -> list[DeadEnd]:
        """A small model follows whatever it is shown, so it gets only the dead ends of this very intent."""
        mission = self._request.mission
        label = DeadEnd.label(mission.contract.intent)
        told = mission.spec.predecessor.dead_ends if mission.spec.predecessor else ()
        others = (each for each in mission.allocation.dead_ends if each not in told)
        return [each for each in others if not self.compact or each.intent == label]

    def _inputs(self) -> dict[str, str]:
        attempt = self._request.mission.attempt
        given = attempt.inputs | ({"item": attempt.item[0]} if attempt.item else {}) if attempt else {}
        return self._excerpts("input", given)

    def _outputs(self) -> dict[str, str]:
        run_result = self._request.mission.current.run_result
        return self._excerpts("output", run_result.outputs if run_result else {})

    def _excerpts(self, kind: str, values: Values) -> dict[str, str]:
        room = self._longest_intent // 2 // max(len(values), 1)
        return {name: self._excerpt(f"{kind}-{name}", as_text(value), room) for name, value in values.items()}

    def _stored(self, name: str | None, ref: Ref | None, chars: int) -> str:
        text = without_progress(printable(self._store.get(ref))) if ref else ""
        return self._excerpt(name, text, int(chars * self.scale))

    def _excerpt(self, name: str | None, text: str, chars: int) -> str:
        """A text, or its head and tail with a name under which to page the whole."""
        text = self._redact(text)  # first, since half of a secret no longer looks like one
        if len(text) <= chars or name is None:
            return clip(text, chars).strip("\n")
        self._attachments[name] = self._store.put(text.encode())
        return f"{clip(text, chars).rstrip()}\n[All of it: read_output with id {name}]"


def _has_tools(mission: Mission) -> bool:
    """Whether the Reviewer gets tools."""
    return not mission.current.review or mission.current.review.with_tools


def _tools(mission: Mission, job: Job, compact: bool, *, skills: bool, inquiring: bool) -> list[str]:
    if job == "review" and not _has_tools(mission):
        return [tool_name(JOBS[job][1])]
    optional = {
        "load_skill": skills,
        "update_inquiry": inquiring,
        "request_effect": job == "work" and bool(mission.contract.requestable_effects),
    }
    added = mission.spec.extensions.tools
    plugins()
    if unknown := [name for name in added if name not in TOOLS]:
        raise InputError(f"`engineer_tools` names {unknown[0]!r}. The tools are: {', '.join(TOOLS)}.")
    looking, working = (_COMPACT_LOOKING, _COMPACT_WORKING) if compact else (_LOOKING, _WORKING)
    for_work = dict.fromkeys(
        [*working, *(each for each in added if each not in (*looking, *optional))] if job == "work" else ()
    )
    return [*looking, *for_work, *(name for name, offered in optional.items() if offered), tool_name(JOBS[job][1])]


def _narrowed(tool: ToolSpec, brief_text: str) -> ToolSpec:
    """With the arguments that it requires or the brief names. A small model fills in every one that it is offered."""
    schema: dict[str, Any] = tool.parameters
    wanted = (name for name in schema["properties"] if name in schema["required"] or f"`{name}" in brief_text)
    return tool.but(parameters={**schema, "properties": {name: schema["properties"][name] for name in wanted}})


def _ranked(snapshots: Snapshots, tree: Tree, mission: Mission, most: int) -> list[str]:
    terms = repository_map.terms_for(mission)
    return repository_map.ranked(dict(snapshots.texts(tree, repository_map.named_first(terms))), terms, most)


def _code(snapshots: Snapshots, tree: Tree, mission: Mission) -> list[excerpts.Excerpt]:
    # A small Manager's objective may have nothing of the intent in it, and would lead to other code.
    is_objective = (goal := mission.current.task.goal) == mission.contract.objective
    terms = repository_map.terms_for(mission, with_goal=not is_objective)
    task = mission.contract.intent if is_objective else f"{goal}\n{mission.contract.intent}"
    return excerpts.choose(dict(snapshots.texts(tree, repository_map.named_first(terms))), terms, task)


async def _contents(snapshots: Snapshots, tree: Tree, paths: Iterable[str], room: int) -> dict[str, str]:
    """Of the text files among these, those that fit in so many bytes."""
    files = {}
    for path in paths:
        content = await snapshots.read(tree, path)
        if content and len(content) <= room and b"\0" not in content:
            files[path], room = content.decode(errors="backslashreplace"), room - len(content)
    return files
