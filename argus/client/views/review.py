"""A mission's result or draft as a pull request would have it: the checks, the tests, and remarks beside the lines."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, Self, TypeAlias

from argus.client.records import Records
from argus.client.views import patches
from argus.client.views.attempts import RoundView
from argus.client.views.paging import Page
from argus.client.views.patches import FileDiff
from argus.core.mission.attempts import Patch
from argus.core.mission.contract import Check
from argus.core.mission.evidence import Adequacy, Evidence, Names, Proof
from argus.core.mission.state import Mission
from argus.core.session.proposals import GiveVerdict, Remark
from argus.core.values import Value
from argus.repository import branches
from argus.system.git import Git

BranchState: TypeAlias = Literal["as_delivered", "moved", "merged", "gone"]

_MOST_FILES_LISTED = 200
_LOOKS_LIKE_A_TEST = re.compile(
    r"(^|/)(tests?|__tests__|specs?|testdata|e2e)/|(^|/)(test_[^/]*|conftest\.py|tests?\.\w+)$|[._-](test|spec)\.\w+$"
)
"""It only orders the files. What counts as a test for a verdict is the verifiers' to say."""


class ComparedCheck(Value):
    check: Check
    base: Evidence | None
    now: Evidence | None

    @classmethod
    def each(cls, mission: Mission, evidence: Sequence[Evidence]) -> tuple[Self, ...]:
        base, now = ({each.check: each for each in some} for some in (mission.baseline.evidence, evidence))
        return tuple(cls(check=it, base=base.get(it.name), now=now.get(it.name)) for it in mission.contract.all_checks)


class Annotation(Value):
    kind: Literal["remark", "finding", "untested", "unnoticed"]
    text: str
    line: int | None = None
    """In the new file. None if it is about the whole file, or a line that the diff does not show."""


class ReviewedFile(Value):
    diff: FileDiff
    annotations: tuple[Annotation, ...]
    untested: frozenset[int]
    """The new lines that no test runs."""


class ListedFile(Value):
    path: str
    role: Literal["old_test", "test", "source"]
    """An old test was there at the base, and the work changed it."""
    page: int


class Opinion(Value):
    task: str
    opinion: GiveVerdict


class ReviewView(Value):
    patch: Patch | None
    """From the base. None if there is no work to show."""
    checks: tuple[ComparedCheck, ...]
    """On this very snapshot. A draft need not be the last attempt."""
    proof: Proof
    adequacy: Adequacy | None
    opinions: tuple[Opinion, ...]
    elsewhere: tuple[str, ...]
    """The remarks and findings that are about none of the changed files."""
    replies: dict[str, str]
    """The Engineer's, by the number of each comment that it was asked to address."""
    background: str
    """What the user handed over with the intent, as from a chat."""
    earlier_intents: tuple[str, ...]
    """Those of the missions that it follows up, whose work is in the patch too."""
    branch_state: BranchState | None
    contents: tuple[ListedFile, ...]
    """The first 200 files, in the order of `files`."""
    files: Page[ReviewedFile]
    """Old tests that changed, then other tests, then the rest."""

    @classmethod
    def of(cls, records: Records, mission: Mission, rounds: Sequence[RoundView], page: int) -> Self:
        work = mission.work
        on_it = [each for each in rounds if work and each.tree == work.tree and (each.evidence or each.opinion)]
        judged = on_it[-1] if on_it else _inherited(mission)
        opinions = _opinions(mission, judged)
        old_tests = {each.path for each in mission.account.changed_tests.first}

        def role(path: str) -> Literal["old_test", "test", "source"]:
            return "old_test" if path in old_tests else "test" if _LOOKS_LIKE_A_TEST.search(path) else "source"

        sections = patches.sections(patches.content(records, work.whole.ref)) if work else []
        sections.sort(key=lambda each: ("old_test", "test", "source").index(role(each.path)))
        notes = _Notes([remark for each in opinions for remark in each.opinion.remarks], judged)
        diffs = patches.page_of(sections, page)
        return cls(
            patch=work.whole if work and work.whole.file_count else None,
            checks=ComparedCheck.each(mission, judged.evidence if judged else ()),
            proof=judged.proof if judged else Proof(),
            adequacy=judged and judged.adequacy,
            opinions=opinions,
            elsewhere=tuple(notes.about_none_of([each.path for each in sections])),
            replies=mission.account.replies,
            background=mission.contract.background,
            earlier_intents=mission.spec.predecessor.intents if mission.spec.predecessor else (),
            branch_state=_branch_state(mission),
            contents=tuple(
                ListedFile(path=each.path, role=role(each.path), page=1 + at // patches.FILES_ON_A_PAGE)
                for at, each in enumerate(sections[:_MOST_FILES_LISTED])
            ),
            files=Page[ReviewedFile](**dict(diffs) | {"items": tuple(map(notes.placed_in, diffs.items))}),
        )


def _inherited(mission: Mission) -> RoundView | None:
    """What the state knows of work that no submission left: a replay's, or work with a Reviewer's test added."""
    if draft := mission.draft:
        return RoundView(at=mission.started_at, tree=draft.work.tree, patch=draft.work.step, evidence=draft.evidence)
    if not ((task := mission.furthest) and task.inspection):
        return None
    found = {name: getattr(task.inspection, name) for name in ("evidence", "findings", "proof", "adequacy")}
    return RoundView(at=mission.started_at, tree=task.work.tree, patch=task.work.step, **found)


def _opinions(mission: Mission, judged: RoundView | None) -> tuple[Opinion, ...]:
    if mission.draft:
        return (Opinion(task="", opinion=judged.opinion),) if judged and judged.opinion else ()
    tasks = mission.accepted[: mission.result.tasks if mission.result else None]
    return tuple(Opinion(task=it.task.id, opinion=it.review.opinion) for it in tasks if it.review and it.review.opinion)


def _branch_state(mission: Mission) -> BranchState | None:
    if not (mission.delivery and mission.delivery.commit):
        return None
    if not (root := Path(mission.spec.sandbox_spec.repo)).is_dir():
        return "gone"
    git, delivery = Git.of_operator(root), mission.delivery
    if branches.leads_to(git, delivery.commit, "HEAD"):
        return "merged"
    tip = branches.commit_of(git, f"refs/heads/{delivery.branch}")
    return "as_delivered" if tip == delivery.commit else "moved" if tip else "gone"


class _Notes:
    """All that is said about particular files."""

    def __init__(self, remarks: Sequence[Remark], judged: RoundView | None) -> None:
        self._remarks = [each.but(path=each.path.strip().removeprefix("./")) for each in remarks]
        self._findings = [each.message for each in judged.findings] if judged else []
        self._adequacy = (judged and judged.adequacy) or Adequacy(tests="")

    def placed_in(self, diff: FileDiff) -> ReviewedFile:
        added = {line.new for line in diff.lines if line.kind == "added" and line.new}
        untested = {line for span in _spans(self._adequacy.untested, diff.path) for line in added if line in span}
        return ReviewedFile(diff=diff, annotations=tuple(self._annotations(diff)), untested=frozenset(untested))

    def about_none_of(self, paths: Sequence[str]) -> Iterator[str]:
        yield from (f"{each.path}: {each.text}".removeprefix(": ") for each in self._remarks if each.path not in paths)
        yield from (text for text in self._findings if not any(_names(text, path) for path in paths))

    def _annotations(self, diff: FileDiff) -> Iterator[Annotation]:
        shown, tests = [line.new for line in diff.lines if line.new], self._adequacy.tests

        def last_of(span: range) -> int | None:
            return max((line for line in shown if line in span), default=None)

        yield from (Annotation(kind="finding", text=text) for text in self._findings if _names(text, diff.path))
        for remark in self._remarks:
            if remark.path == diff.path:
                yield Annotation(kind="remark", text=remark.text, line=_line_of(remark.quote, diff))
        for span in _spans(self._adequacy.untested, diff.path):
            yield Annotation(kind="untested", text=f"{_lines(span)}: not run by {tests}.", line=last_of(span))
        for span in _spans(self._adequacy.unnoticed, diff.path):
            text = f"{_lines(span)}: undoing this change is not noticed by {tests}."
            yield Annotation(kind="unnoticed", text=text, line=last_of(span))


def _names(text: str, path: str) -> bool:
    return bool(re.search(rf"(?<![\w/.-]){re.escape(path)}(?![\w/-]|\.\w)", text))


def _line_of(quote: str, diff: FileDiff) -> int | None:
    """A model counts lines badly, so it quotes one. A quote that fits several is not put beside a guess."""
    if not (wanted := quote.strip().partition("\n")[0].removeprefix("+").strip()):
        return None
    fitting = [line for line in diff.lines if line.new and wanted in line.text]
    fitting = [line for line in fitting if line.kind == "added"] or fitting
    fitting = [line for line in fitting if line.text.strip() == wanted] or fitting
    return fitting[0].new if len(fitting) == 1 else None


def _spans(places: Names, path: str) -> Iterator[range]:
    """From names such as `path:3-5,9`. A long one is cut short, and its last number may then be half of one."""
    for name, _, numbers in (each.rpartition(":") for each in places.first):
        for found in (re.fullmatch(r"(\d+)(?:-(\d+))?", each) for each in numbers.split(",") if name == path):
            if found:
                yield range(int(found[1]), int(found[2] or found[1]) + 1)


def _lines(span: range) -> str:
    return f"Line {span[0]}" if len(span) == 1 else f"Lines {span[0]} to {span[-1]}"
