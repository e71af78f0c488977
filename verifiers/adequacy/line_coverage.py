"""Which lines a run of the tests misses, by each ecosystem's own coverage tool."""

import json
import marshal
import re
import zipfile
from asyncio import to_thread
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import resources
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from io import BytesIO
from typing import Any, Protocol, TypeAlias
from urllib.parse import unquote

from argus.verifiers.runners import Launch
from argus.verifiers.runners.pytest import put_on_python_path
from argus.verifiers.runners.runner import records

Lines: TypeAlias = dict[int, bool]
"""Whether each line of a file that can run did."""

_UNCHECKED_BYTECODE = MAGIC_NUMBER + b"\1" + bytes(11)
"""The header of a `.pyc` file that is not compared with its source (PEP 552)."""
_NO_CODE = re.compile(r"[\s{}()\[\];,]*(?:else[\s{]*)?(?://.*)?|\s*/?\*.*")


class CoverageTool(Protocol):
    ending: str
    """A pattern for the files that it measures."""

    async def prepare(self, launch: Launch, files: Mapping[str, str]) -> None:
        """`files` has the text of each file to measure."""

    async def read(self, launch: Launch, files: Mapping[str, str]) -> list[tuple[str, Lines]]:
        """An entry for each file in each process."""


class CoveragePy:
    ending = r"\.py$"

    async def prepare(self, launch: Launch, files: Mapping[str, str]) -> None:
        for name, content in (await to_thread(_own_coverage)).items():
            await launch.shell.write(f"{launch.folder}/coveragepy/{name}", content)
        await launch.put("coveragepy/settings.json", json.dumps({"root": launch.shell.root, "files": list(files)}))
        await launch.inject("coverage_starter.py", "coveragepy/sitecustomize.py")
        put_on_python_path(launch, f"{launch.folder}/coveragepy")

    async def read(self, launch: Launch, files: Mapping[str, str]) -> list[tuple[str, Lines]]:
        rows = [row for text in await launch.collect("coveragepy/*.jsonl") for row in records(text)]
        return [(row["path"], {line: line not in row["missing"] for line in row["statements"]}) for row in rows]


class Istanbul:
    """Jest's and Vitest's, which follows their source maps. Vitest needs one of its coverage packages installed."""

    ending = r"\.[cm]?[jt]sx?$"

    async def prepare(self, launch: Launch, files: Mapping[str, str]) -> None:
        out, globs = f"{launch.folder}/istanbul", [f"**/{path.rpartition('/')[2]}" for path in files]
        launch.flags["jest"] = ["--coverage", "--coverageReporters=json", f"--coverageDirectory={out}"]
        launch.flags["jest"] += [f"--collectCoverageFrom={glob}" for glob in globs]
        launch.flags["vitest"] = [
            "--coverage.enabled",
            "--coverage.reporter=json",
            f"--coverage.reportsDirectory={out}",
        ]
        launch.flags["vitest"] += [f"--coverage.include={glob}" for glob in globs]

    async def read(self, launch: Launch, files: Mapping[str, str]) -> list[tuple[str, Lines]]:
        reports = [report for text in await launch.collect("istanbul/*.json") for report in _documents(text)]
        return [
            (launch.relative(path), {place["start"]["line"]: file["s"][key] > 0})
            for report in reports
            for path, file in report.items()
            for key, place in file["statementMap"].items()
        ]


class V8:
    """Node's own, for any runner that loads the files as they are."""

    ending = r"\.[cm]?js$"

    async def prepare(self, launch: Launch, files: Mapping[str, str]) -> None:
        launch.export("NODE_V8_COVERAGE", f"{launch.folder}/v8")

    async def read(self, launch: Launch, files: Mapping[str, str]) -> list[tuple[str, Lines]]:
        reports = [report for text in await launch.collect("v8/*.json") for report in _documents(text)]
        scripts = (
            (launch.relative(unquote(each["url"]).removeprefix("file://")), each)
            for report in reports
            for each in report["result"]
        )
        return [(path, dict(_v8_lines(files[path], script))) for path, script in scripts if path in files]


class GoCover:
    ending = r"\.go$"

    async def prepare(self, launch: Launch, files: Mapping[str, str]) -> None:
        launch.export(
            "GOFLAGS", f"-coverpkg=./... -coverprofile={await launch.put('gocover/profile', '')}", joined_by=" "
        )

    async def read(self, launch: Launch, files: Mapping[str, str]) -> list[tuple[str, Lines]]:
        """A profile names files by import path, whose end is their path in the repository."""
        found = []
        for profile in await launch.collect("gocover/profile"):
            for name, start, end, runs in re.findall(r"(?m)^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$", profile):
                if path := max((each for each in files if f"/{name}".endswith(f"/{each}")), key=len, default=None):
                    code = enumerate(files[path].split("\n")[int(start) - 1 : int(end)], int(start))
                    found.append((path, {line: runs != "0" for line, text in code if not _NO_CODE.fullmatch(text)}))
        return found


def merged(entries: list[tuple[str, Lines]]) -> dict[str, Lines]:
    """A line has run if it did in any process."""
    files: dict[str, Lines] = {}
    for path, lines in entries:
        known = files.setdefault(path, {})
        known.update({line: ran or known.get(line, False) for line, ran in lines.items()})
    return files


def _v8_lines(text: str, script: dict[str, Any]) -> Iterator[tuple[int, bool]]:
    """A line goes by the innermost range that holds its first character. Offsets count UTF-16 units."""
    ranges, offset = [each for function in script["functions"] for each in function["ranges"]], 0
    for number, line in enumerate(text.split("\n"), 1):
        at = offset + len(line) - len(line.lstrip())
        around = [each for each in ranges if each["startOffset"] <= at < each["endOffset"]]
        if around and not _NO_CODE.fullmatch(line):
            yield number, min(around, key=lambda each: each["endOffset"] - each["startOffset"])["count"] > 0
        offset += len(line.encode("utf-16-le")) // 2 + 1


def _documents(text: str) -> Iterator[dict[str, Any]]:
    return records(text.replace("\n", " "))


@cache
def _own_coverage() -> dict[str, bytes]:
    """Argus's copy, for a project that has none.

    Compiling it would take longer than a short suite does. So it comes with bytecode and its C tracer, which a
    Python of another version passes over.
    """
    package, content = list(resources.files("coverage").iterdir()), BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for file in (each for each in package if each.name.endswith(".py")):
            archive.writestr(f"coverage/{file.name}", file.read_bytes())
            if code := SourceFileLoader(file.name, str(file)).get_code(file.name):
                archive.writestr(f"coverage/{file.name}c", _UNCHECKED_BYTECODE + marshal.dumps(code))
    tracers = {each.name: each.read_bytes() for each in package if each.name.endswith(".so")}
    return {"coverage.zip": content.getvalue(), **tracers}
