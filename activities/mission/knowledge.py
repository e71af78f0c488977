"""The activities that bring a project's knowledge into a mission, and take the mission's lessons back."""

import re
from asyncio import to_thread
from collections.abc import Sequence
from typing import TypeVar

from temporalio import activity

from argus.activities.runtime import Runtime, implements
from argus.activities.workspace import Snapshots, Workspaces
from argus.core import activities
from argus.core.errors import WorkspaceLost
from argus.core.knowledge import Allocation, Lesson, ProposedLesson
from argus.core.session.context import CHARS_PER_TOKEN
from argus.core.session.ledger import version_of
from argus.core.skills import Skill, read_skill
from argus.core.text import headline
from argus.core.values import Tree
from argus.core.workspace import Workspace
from argus.store.content import ref_of
from argus.store.knowledge import KnowledgeStore, rank

T = TypeVar("T")

_PROCEDURE_SECONDS = 900
_MOST_DEAD_ENDS = 3
_MOST_FILES = 20


@implements(activities.RETRIEVE_KNOWLEDGE)
async def retrieve(runtime: Runtime, request: activities.RetrieveKnowledge) -> Allocation:
    knowledge = await to_thread(KnowledgeStore(runtime.store, request.project).latest)
    snapshots = runtime.workspaces(request.sandbox_spec).snapshots
    room, lessons = request.tokens * CHARS_PER_TOKEN, []
    for lesson in _best_first(knowledge.active, [_searchable(each) for each in knowledge.active], request.query):
        size = len(_shown(lesson.content))
        if size <= room and lesson.rests_on == await _versions(snapshots, request.base, list(lesson.rests_on)):
            lessons.append(lesson)
            room -= size
    dead_ends = []
    texts = [f"{each.intent} {each.approach}" for each in knowledge.dead_ends]
    for dead_end in _best_first(knowledge.dead_ends, texts, request.query)[:_MOST_DEAD_ENDS]:
        room -= len(dead_end.intent + dead_end.approach + dead_end.reason)
        dead_ends += [dead_end] * (room >= 0)
    return Allocation(version=knowledge.version, lessons=tuple(lessons), dead_ends=tuple(dead_ends))


@implements(activities.GATE_LESSONS)
async def gate(runtime: Runtime, request: activities.GateLessons) -> activities.GatedLessons:
    workspaces, tree = runtime.workspaces(request.sandbox_spec), request.work.tree
    paths = await workspaces.snapshots.paths(tree)
    admitted, refused = [], []
    for index, content in enumerate(request.lessons):
        name = f"{request.name}-{index}"
        if flaw := await _flaw(workspaces, name, tree, content):
            refused.append(f"Not learned, because {flaw}: {headline(content.text)}")
            continue
        lesson = Lesson(
            id=ref_of(f"{request.sandbox_spec.mission}/{name}".encode())[:8],
            content=content,
            mission=request.sandbox_spec.mission,
            evidence=headline(request.evidence, 1_000),
            rests_on=await _versions(workspaces.snapshots, tree, _files_named(content, paths)),
        )
        admitted.append(lesson)
    return activities.GatedLessons(admitted=tuple(admitted), refused=tuple(refused))


@implements(activities.REVISE_KNOWLEDGE)
async def revise(runtime: Runtime, request: activities.ReviseKnowledge) -> activities.KnowledgeVersion:
    return activities.KnowledgeVersion(
        version=await to_thread(KnowledgeStore(runtime.store, request.project).apply, request.id, request.change)
    )


def _best_first(items: Sequence[T], texts: Sequence[str], query: str) -> list[T]:
    return [items[index] for index in rank(texts, query)]


def _searchable(lesson: Lesson) -> str:
    return " ".join([lesson.content.text, lesson.content.command, *lesson.rests_on])


def _shown(content: ProposedLesson) -> str:
    """A skill's body costs nothing until it is loaded."""
    skill = read_skill(content.text) if content.kind == "skill" else None
    return skill.name + skill.description if isinstance(skill, Skill) else content.text + content.command


def _files_named(content: ProposedLesson, paths: Sequence[str]) -> list[str]:
    """The files that a lesson lists, and those that its text mentions."""
    mentioned = (word.rstrip(".") for word in re.findall(r"[\w./-]+", f"{content.text} {content.command}"))
    named, existing = dict.fromkeys(word.removeprefix("./") for word in (*content.files, *mentioned)), set(paths)
    return [path for path in named if path in existing][:_MOST_FILES]


async def _versions(snapshots: Snapshots, tree: Tree, paths: Sequence[str]) -> dict[str, str]:
    contents = {path: await snapshots.read(tree, path) for path in paths}
    return {path: version_of(content) for path, content in contents.items() if content is not None}


async def _flaw(workspaces: Workspaces, name: str, tree: Tree, content: ProposedLesson) -> str | None:
    if content.kind == "skill":
        skill = read_skill(content.text)
        return None if isinstance(skill, Skill) else skill
    if content.kind == "routing":
        return None if content.model or content.always_review else "it neither picks a model nor tightens review"
    if content.kind == "fact":
        return None
    if not content.runs:
        return "it names no command to try"
    workspace = Workspace(name=name, epoch=activity.info().attempt)
    try:
        result = await (await workspaces.open(workspace, tree)).run(
            "try", content.runs, timeout_seconds=_PROCEDURE_SECONDS
        )
    except WorkspaceLost:
        return "its sandbox was lost"
    finally:
        await workspaces.close(workspace)
    return None if result.exit_code == 0 else "its command did not pass"
