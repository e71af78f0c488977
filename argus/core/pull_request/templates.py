"""Filling in a repository's template for pull requests. Argus ticks no box: those are for a person."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

Topic: TypeAlias = Literal["summary", "checks", "issue"]

PATHS = re.compile(
    r"(?:(?:\.github|\.gitea|\.forgejo|docs)/)?pull_request_template(?:\.md|\.txt)?"
    r"|\.gitlab/merge_request_templates/default\.md",
    re.IGNORECASE,
)
LONGEST = 20_000

_TITLES: dict[Topic, str] = {"summary": "## What changed", "checks": "## Checks", "issue": ""}
_HEADINGS: dict[Topic, str] = {
    "checks": r"test|verif|validat|\bqa\b",
    "issue": r"issue|related|ticket|fixes|closes",
    "summary": r"summary|descri|what|why|change|overview|motivation|purpose|about|context",
}
_HEADING = re.compile(r"#{1,6} .*|\*\*[^*]+\*\*:?")
_NOT_TO_FILL = re.compile(r"check\s?list|type of|kind of|breaking|changelog", re.IGNORECASE)
_BOX = re.compile(r"\s*[-*] \[[ xX]\]")
_GUIDANCE = re.compile(r"\A---\n.*?\n---\n|<!--.*?-->", re.DOTALL)
_PLACEHOLDER = re.compile(r"/\w+.*|[-*\s]*(?:close|fixe|resolve)s?:? *#.*", re.IGNORECASE)
"""One of GitLab's quick actions, or a blank for an issue's number."""


class _Section(NamedTuple):
    heading: str
    lines: list[str]
    topic: Topic | None = None


def filled(template: str, parts: Mapping[Topic, list[list[str]]], most_lines: int) -> tuple[list[str], list[str]]:
    """The lines to show, and those of the template's own that are to be folded away."""
    sections = _sections(template)
    for topic, title in _TITLES.items():
        if any(parts[topic]) and all(each.topic != topic for each in sections):
            sections.insert(0 if topic == "summary" else len(sections), _Section(title, [], topic))
    left_over: list[str] = []
    for index, section in enumerate(sections):
        # Prose under a heading that has been answered is mostly how to answer it. It is kept, as it may be a term.
        if section.topic and any(parts[section.topic]):
            if any(prose := [line for line in section.lines if not _BOX.match(line)]):
                left_over += [section.heading, "", *prose, ""]
            sections[index] = section._replace(lines=list(filter(_BOX.match, section.lines)))

    def rendered() -> list[str]:
        blocks = [
            block
            for each in sections
            for block in ([each.heading] * bool(each.heading), *(parts[each.topic] if each.topic else ()), each.lines)
        ]
        return "\n\n".join("\n".join(block).strip() for block in blocks if any(block)).splitlines()

    for index in reversed(range(len(sections))):
        section = sections[index]
        if len(rendered()) > most_lines and (any(section.lines) or not section.topic):
            left_over[:0] = [section.heading, "", *section.lines, ""]
            sections[index] = section._replace(heading=section.heading if section.topic else "", lines=[])
    return rendered(), left_over


def _sections(template: str) -> list[_Section]:
    sections = [_Section("", [])]
    for line in _GUIDANCE.sub("", template[:LONGEST].replace("\r\n", "\n")).splitlines():
        if _HEADING.fullmatch(line.strip()):
            taken = {each.topic for each in sections}
            fitting = (topic for topic, words in _HEADINGS.items() if re.search(words, line, re.IGNORECASE))
            topic = None if _NOT_TO_FILL.search(line) else next(fitting, None)
            sections.append(_Section(line.strip(), [], None if topic in taken else topic))
        elif not _PLACEHOLDER.fullmatch(line.strip()) and (line.strip() or any(sections[-1].lines[-1:])):
            sections[-1].lines.append(line.rstrip())
    return sections
