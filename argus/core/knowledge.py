"""What a project has learned. Every change makes a new version, and no version is ever rewritten."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, StringConstraints

from argus.core.text import headline
from argus.core.values import Value

LessonKind: TypeAlias = Literal["fact", "skill", "procedure", "routing"]

_SAME_WORDS_SHARE = 0.8
_TRIAL_MISSIONS = 3
_WORST_FAILURE_SHARE = 0.75
_REMEMBERED_DEAD_ENDS = 200
_Short = Annotated[str, StringConstraints(max_length=1_000)]


class ProposedLesson(Value):
    kind: LessonKind
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=8_000)] = Field(
        description="Self-contained. For a skill, a whole SKILL.md with `name` and `description` in its front matter."
    )
    files: tuple[_Short, ...] = Field((), max_length=20, description="Paths whose change would put it in doubt.")
    command: _Short = Field("", description="For a procedure: the command, which must exit 0 on your work.")
    model: _Short = Field("", description="For a routing rule: the configured model that suits such work.")
    always_review: bool = Field(False, description="For a routing rule: such work needs a Reviewer with tools.")

    @property
    def runs(self) -> str:
        """A procedure's command: the one given, else the first that its text quotes."""
        quoted = re.search(r"`([^`\n]+)`", self.text)
        return self.command or (quoted[1] if quoted else "")


class Lesson(Value):
    id: str
    content: ProposedLesson
    mission: str
    evidence: str
    """The checks and the Reviewer's words on the work that it came with."""
    rests_on: dict[str, str] = {}
    """The hash of each file that it is about. It is stale for a base in which any of them differs."""
    confirmed_by: tuple[str, ...] = ()
    """Later missions that proposed much the same."""
    successes: int = 0
    failures: int = 0
    retired: str | None = None
    """Why it was retired, if it was."""
    proposed: bool = False
    """It comes from a maintainer's review, and no mission gets it until the operator admits it."""


class DeadEnd(Value):
    """A rejected route, as later missions are told of it."""

    mission: str
    intent: str
    approach: str
    reason: str
    retry_if: str

    @staticmethod
    def label(intent: str) -> str:
        """As much of its mission's intent as a dead end keeps."""
        return headline(intent, 300)


class Admit(Value):
    change: Literal["admit"] = "admit"
    lessons: tuple[Lesson, ...]


class Debrief(Value):
    """How a mission fared with the lessons that it was given, and where it got nowhere."""

    change: Literal["debrief"] = "debrief"
    mission: str
    used: tuple[str, ...]
    succeeded: bool
    dead_ends: tuple[DeadEnd, ...] = ()


class Retire(Value):
    change: Literal["retire"] = "retire"
    lesson: str


class Propose(Value):
    change: Literal["propose"] = "propose"
    lessons: tuple[Lesson, ...]


class AdmitProposed(Value):
    change: Literal["admit_proposed"] = "admit_proposed"
    lesson: str


class RollBack(Value):
    change: Literal["rollback"] = "rollback"
    version: int


Change: TypeAlias = Annotated[
    Admit | Debrief | Retire | Propose | AdmitProposed | RollBack, Field(discriminator="change")
]


class Knowledge(Value):
    version: int = 0
    made_at: datetime | None = None
    changes: dict[str, int] = {}
    """The ids of recent changes, with the versions that they made, so that one tried again is not applied again."""
    note: str = ""
    lessons: tuple[Lesson, ...] = ()
    dead_ends: tuple[DeadEnd, ...] = ()

    @property
    def active(self) -> tuple[Lesson, ...]:
        return tuple(lesson for lesson in self.lessons if not lesson.retired and not lesson.proposed)

    def admitting(self, arrivals: Sequence[Lesson]) -> Self:
        lessons = list(self.lessons)
        for new in arrivals:
            twin = next((index for index, old in enumerate(lessons) if not old.retired and _alike(old, new)), None)
            if twin is None:
                lessons.append(new)
            else:
                # The newer wording wins, since it was checked against the newer files.
                old = lessons[twin]
                lessons[twin] = old.but(
                    content=new.content, rests_on=new.rests_on, confirmed_by=(*old.confirmed_by[-19:], new.mission)
                )
        added = len(lessons) - len(self.lessons)
        note = f"mission {arrivals[0].mission}: {added} admitted, {len(arrivals) - added} merged"
        return self.but(lessons=tuple(lessons), note=note)

    def debriefed(self, debrief: Debrief) -> Self:
        lessons = [_scored(each, debrief.succeeded) if each.id in debrief.used else each for each in self.lessons]
        retired = [now.id for was, now in zip(self.lessons, lessons, strict=True) if now.retired != was.retired]
        note = f"mission {debrief.mission} {'succeeded' if debrief.succeeded else 'failed'}"
        return self.but(
            lessons=tuple(lessons),
            dead_ends=(self.dead_ends + debrief.dead_ends)[-_REMEMBERED_DEAD_ENDS:],
            note=note + (f"; retired {', '.join(retired)}" if retired else ""),
        )

    def retiring(self, lesson_id: str) -> Self:
        lessons = (each.but(retired="by the operator") if each.id == lesson_id else each for each in self.lessons)
        return self.but(lessons=tuple(lessons), note=f"the operator retired {lesson_id}")

    def proposing(self, arrivals: Sequence[Lesson]) -> Self:
        new = tuple(each for each in arrivals if all(each.id != old.id for old in self.lessons))
        return self.but(lessons=self.lessons + new, note=f"mission {arrivals[0].mission}: {len(new)} proposed")

    def admitting_proposed(self, lesson_id: str) -> Self:
        lessons = (each.but(proposed=False) if each.id == lesson_id else each for each in self.lessons)
        return self.but(lessons=tuple(lessons), note=f"the operator admitted {lesson_id}")

    def restored(self, later: Iterable[Self]) -> Self:
        """This version again. A rollback cannot undo a use, so each lesson has its counts from the newest of the
        `later` versions that holds it. They come newest first, and are read no further than need be.
        """
        wanted = {lesson.id for lesson in self.lessons}
        newest: dict[str, Lesson] = {}
        for version in later:
            newest = {each.id: each for each in version.lessons} | newest
            if wanted <= newest.keys():
                break
        counted = ((each, newest.get(each.id, each)) for each in self.lessons)
        return self.but(
            lessons=tuple(old.but(successes=new.successes, failures=new.failures) for old, new in counted),
            note=f"the operator rolled back to version {self.version}",
        )


class Allocation(Value):
    """The part of a project's knowledge that one mission is given."""

    version: int = 0
    lessons: tuple[Lesson, ...] = ()
    dead_ends: tuple[DeadEnd, ...] = ()

    @property
    def rules(self) -> Iterable[ProposedLesson]:
        return (lesson.content for lesson in self.lessons if lesson.content.kind == "routing")


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _alike(one: Lesson, other: Lesson) -> bool:
    ours, theirs = set(words(one.content.text)), set(words(other.content.text))
    same_use = not one.proposed and all(
        getattr(one.content, key) == getattr(other.content, key) for key in ("kind", "command", "model")
    )
    return same_use and len(ours & theirs) >= _SAME_WORDS_SHARE * len(ours | theirs)


def _scored(lesson: Lesson, succeeded: bool) -> Lesson:
    lesson = lesson.but(successes=lesson.successes + succeeded, failures=lesson.failures + (not succeeded))
    missions = lesson.successes + lesson.failures
    if not lesson.retired and missions >= _TRIAL_MISSIONS and lesson.failures >= _WORST_FAILURE_SHARE * missions:
        return lesson.but(retired=f"{lesson.failures} of the {missions} missions that used it failed")
    return lesson
