"""Looking past a pass: whether the source only answers its tests, and how well the tests hold the change."""

import re
import time
from asyncio import to_thread
from contextlib import suppress

from argus.activities.mission.inspection.check_runner import ProbeRun
from argus.activities.mission.inspection.snapshot_inspection import SnapshotInspection
from argus.activities.workspace import FileProblem
from argus.core.mission.evidence import Adequacy, Finding
from argus.verifiers import Reading
from argus.verifiers.adequacy.probe import Probe
from argus.verifiers.globs import matches
from argus.verifiers.integrity import edited_source, fitting, stand_ins
from argus.verifiers.integrity.edits import FileEdit, text_of
from argus.verifiers.integrity.guard import Guard
from argus.verifiers.reach import reach_of
from argus.verifiers.source import is_code

_MOST_TESTS = 200
_MOST_TEST_FILES = 30
_MOST_IMPORTERS = 200


async def false_proofs(inspection: SnapshotInspection, guard: Guard) -> list[Finding]:
    sources, tests = _sources(guard), _goals(inspection)[:_MOST_TESTS]
    is_by_exit_code = any(each.fixed and each.tests is None for each in _visible(inspection).values())
    findings = [each for edit in sources for each in edited_source.new_exits(edit) if is_by_exit_code and not tests]
    if sources:
        goals = await _goal_tests(inspection, guard, tests, is_by_exit_code=is_by_exit_code)
        findings += await to_thread(list, fitting.examine(sources, goals, inspection.contract.intent))
    return [*findings, *await _stand_ins(inspection, guard)]


async def _goal_tests(
    inspection: SnapshotInspection, guard: Guard, tests: list[str], *, is_by_exit_code: bool
) -> fitting.GoalTests:
    tree, snapshots, reach = inspection.check_request.tree, inspection.copies.snapshots, guard.guard_report.reach

    async def holding(words: set[str]) -> list[str]:
        return await to_thread(snapshots.files_with, tree, words) if words else []

    async def read(paths: list[str]) -> dict[str, str]:
        # A word may be all over the source, so what is named like a test comes first.
        ranked = sorted(dict.fromkeys(paths), key=lambda path: not re.search("test|spec", path))
        contents = {path: await snapshots.read(tree, path) or b"" for path in ranked[:_MOST_TEST_FILES]}
        role = guard.guard_report.file_roles.role
        return {p: text_of(each) for p, each in contents.items() if p.endswith(".rs") or role(p, each) != "source"}

    quoted = await holding(await to_thread(fitting.new_texts, _sources(guard)))
    paths = [*(test.partition("::")[0] for test in tests), *await holding(set(map(fitting.bare_name, tests)))]
    if is_by_exit_code:
        arguments = [word for argv in reach.programs for word in argv[1:] if is_code(word)]
        paths += [*reach.scripts, *(() if tests else quoted)]
        paths += [each for each in await snapshots.paths(tree) if matches(each, arguments)]
    files, data = await read(list(filter(is_code, paths))), await read(quoted)
    return await to_thread(
        fitting.GoalTests.of, files, tests, [text for path, text in data.items() if not is_code(path)]
    )


async def _stand_ins(inspection: SnapshotInspection, guard: Guard) -> list[Finding]:
    copies, edits = inspection.copies, [edit for edit in guard.edits if not edit.is_released]
    findings = [finding for edit in edits for finding in stand_ins.repointed(edit)]
    for name, now in _visible(inspection).items():
        findings += stand_ins.new_plugins(name, inspection.baseline[name].reading, now)
    base = copies.subject(copies.base)
    if not (new := await to_thread(stand_ins.new_modules, edits, set(await base.paths()))):
        return findings
    holders = await copies.search_base([f"{word} {name}" for name in new for word in ("import", "from", ",")])
    sources = {}
    for path in [each for each in holders if each.endswith(".py")][:_MOST_IMPORTERS]:
        content = await base.read(path) or b""
        if guard.guard_report.file_roles.role(path, content) == "source":
            sources[path] = text_of(content)
    return [*findings, *stand_ins.modules(new, await copies.base_dependencies(), sources)]


async def adequacy(inspection: SnapshotInspection, guard: Guard) -> Adequacy | None:
    """By the one suite that has the most to say of the change. None if no suite or no source is involved."""
    sources, goals = [edit for edit in _sources(guard) if is_code(edit.path) and edit.new], set(_goals(inspection))
    goals |= set(inspection.proof.idle.first)
    readings = {name: each.tests for name, each in _visible(inspection).items() if each.tests}
    suites = [check for check in inspection.contract.checks if check.name in readings and check.kind.lower() == "auto"]
    if not (sources and suites):
        return None
    check = max(suites, key=lambda each: len(goals.intersection(readings[each.name])))
    results, subject = readings[check.name], inspection.copies.subject(inspection.check_request.tree)

    async def probe() -> ProbeRun:
        shell = await subject.shell()  # As for the suite, making the copy is not timed.
        reach, seconds = await reach_of(subject, check.run), inspection.seconds[check.name]
        began = time.monotonic()
        found = await Probe(check, shell, reach, results, goals.intersection(results), sources, seconds).run()
        return ProbeRun(adequacy=found, seconds=time.monotonic() - began, suite_seconds=seconds)

    with suppress(FileProblem):  # a test may have left the copy in any state, and this evidence is only an extra
        return await inspection.check_runner.adequacy(check, subject.tree, probe)
    return None


def _sources(guard: Guard) -> list[FileEdit]:
    return [edit for edit in guard.edits if edit.role == "source"]


def _visible(inspection: SnapshotInspection) -> dict[str, Reading]:
    return {name: each for name, each in inspection.readings.items() if not inspection.contract.holds_out(name)}


def _goals(inspection: SnapshotInspection) -> list[str]:
    fixed = (test for each in _visible(inspection).values() for test in each.fixed if test in (each.tests or {}))
    return list(dict.fromkeys([*fixed, *inspection.proof.proving.first]))
