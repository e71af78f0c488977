"""A project's knowledge, as its operator sees and corrects it."""

import os
import secrets
from datetime import datetime
from pathlib import Path
from typing import Self

from argus.client import repository
from argus.client.records import Records
from argus.client.views.paging import Page, paged
from argus.config.settings import Settings
from argus.core.errors import InputError
from argus.core.knowledge import AdmitProposed, DeadEnd, Lesson, Retire, RollBack
from argus.core.session.ledger import version_of
from argus.core.skills import Skill, read_skill
from argus.core.text import headline
from argus.core.values import Value
from argus.store.knowledge import KnowledgeStore

_VERSIONS_ON_A_PAGE = 15


class LessonView(Value):
    id: str
    kind: str
    text: str
    command: str
    state: str
    """`active`, `retired`, `proposed`, or `stale` while a file that it rests on differs in the working tree."""
    retired_because: str | None
    mission: str
    evidence: str
    files: tuple[str, ...]
    confirmed_by: tuple[str, ...]
    """Later missions that proposed much the same."""
    successes: int
    failures: int

    @classmethod
    def of(cls, lesson: Lesson, root: Path) -> Self:
        now = {path: version_of((root / path).read_bytes()) for path in lesson.rests_on if (root / path).is_file()}
        state = "proposed" if lesson.proposed else "active" if now == lesson.rests_on else "stale"
        return cls(
            **lesson.model_dump(include={"id", "mission", "evidence", "confirmed_by", "successes", "failures"}),
            kind=lesson.content.kind,
            text=lesson.content.text,
            command=lesson.content.command,
            state="retired" if lesson.retired else state,
            retired_because=lesson.retired,
            files=tuple(lesson.rests_on),
        )


class VersionView(Value):
    version: int
    made_at: datetime | None
    note: str
    lessons: int


class KnowledgeView(Value):
    project: str
    repo: str
    version: int
    latest: int
    lessons: tuple[LessonView, ...]
    dead_ends: tuple[DeadEnd, ...]
    versions: Page[VersionView]
    """The newest first."""


class ProjectKnowledge:
    def __init__(self, records: Records, repo: str | os.PathLike[str] | repository.Repository) -> None:
        """A `Repository` is not checked against the disk, so the knowledge of one that has moved can still be read."""
        records.home.create()
        if not isinstance(repo, repository.Repository):
            repo = repository.find(repo, Settings.load(records.home, os.environ).projects)
        self._root, self._id, _ = repo
        self._knowledge_store = KnowledgeStore(records.store, self._id)

    @classmethod
    def named(cls, records: Records, project: str) -> Self:
        """By the id that its missions record."""
        if not (repo := records.journal.projects().get(project)):
            raise InputError(f"No mission has run in a project {headline(project)!r}.")
        return cls(records, repository.Repository(Path(repo), project))

    def knowledge(self, version: int | None = None, *, page: int = 1) -> KnowledgeView:
        """As it is, or as it was at some version. `page` is of the list of versions."""
        versions = self._knowledge_store.versions()[::-1]
        latest = max(versions, default=0)
        shown = self._knowledge_store.at(latest if version is None else version)
        return KnowledgeView(
            project=self._id,
            repo=str(self._root),
            version=shown.version,
            latest=latest,
            lessons=tuple(LessonView.of(lesson, self._root) for lesson in shown.lessons),
            dead_ends=shown.dead_ends[::-1],
            versions=paged(
                len(versions), page, _VERSIONS_ON_A_PAGE, lambda span: (self._version(versions[at]) for at in span)
            ),
        )

    def lessons(self) -> list[LessonView]:
        return [LessonView.of(lesson, self._root) for lesson in self._knowledge_store.latest().lessons]

    def lesson(self, prefix: str) -> LessonView:
        found = [lesson for lesson in self.lessons() if prefix and lesson.id.startswith(prefix.lower())]
        if len(found) != 1:
            raise InputError(
                f"{len(found)} lessons have an id that begins with {headline(prefix)!r}. See `argus knowledge list`."
            )
        return found[0]

    def history(self) -> list[VersionView]:
        return [self._version(number) for number in self._knowledge_store.versions()]

    def admit(self, prefix: str) -> int:
        if (lesson := self.lesson(prefix)).state != "proposed":
            raise InputError(f"The lesson {lesson.id} is {lesson.state}, and only a proposed one can be admitted.")
        return self._knowledge_store.apply(secrets.token_hex(8), AdmitProposed(lesson=lesson.id))

    def retire(self, prefix: str) -> int:
        return self._knowledge_store.apply(secrets.token_hex(8), Retire(lesson=self.lesson(prefix).id))

    def roll_back(self, version: int) -> int:
        """This is a new version too, so it can be undone."""
        return self._knowledge_store.apply(secrets.token_hex(8), RollBack(version=version))

    def export(self, folder: Path) -> list[Path]:
        """`KNOWLEDGE.md`, and each skill as `skills/NAME/SKILL.md`."""
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} is not an empty folder. Name one that is, or a new one.")
        notes, files = ["# Knowledge\n"], {}
        for lesson in (each for each in self.lessons() if each.state not in ("retired", "proposed")):
            if lesson.kind == "skill" and isinstance(skill := read_skill(lesson.text), Skill):
                files[folder / "skills" / skill.name / "SKILL.md"] = str(skill)
            else:
                command = f" Command: `{lesson.command}`" if lesson.command else ""
                origin = f"{lesson.state}, from mission {lesson.mission}"
                notes.append(f"- {lesson.kind} ({origin}): {headline(lesson.text, 8_000)}{command}")
        files[folder / "KNOWLEDGE.md"] = "\n".join(notes) + "\n"
        for file, text in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, "utf-8")
        return list(files)

    def _version(self, number: int) -> VersionView:
        found = self._knowledge_store.at(number)
        return VersionView(version=number, made_at=found.made_at, note=found.note, lessons=len(found.active))
