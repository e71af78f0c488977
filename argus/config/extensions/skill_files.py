"""Finding the skills of a project, its user and the machine."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from argus.config.documents import text_of
from argus.config.limits import LARGEST_SKILL_BYTES
from argus.core.errors import InputError
from argus.core.skills import Skill, read_skill
from argus.core.text import printable
from argus.system.home import Home

ADMIN_SKILLS = Path("/etc/argus/skills")


class Found(NamedTuple):
    skill: Skill
    scope: str
    folder: Path


def skills(root: Path, home: Home, notices: list[str]) -> list[Found]:
    """Of two with one name, the nearer to the project wins. One that cannot be read is named, and left out."""
    places = [
        ("repository", root / ".argus/skills"),
        ("repository", root / ".agents/skills"),
        ("repository", root / ".claude/skills"),
        ("user", home.skills),
        ("system", home.skills / ".system"),
        ("admin", ADMIN_SKILLS),
    ]
    found: dict[str, Found] = {}
    for scope, place in places:
        for file in _skill_files(place):
            try:
                text = text_of(file, LARGEST_SKILL_BYTES)
            except InputError as error:
                notices.append(f"A skill is left out. {error}")
                continue
            if isinstance(skill := read_skill(printable(text), file.parent.name), Skill):
                found.setdefault(skill.name, Found(skill, scope, file.parent))
            else:
                notices.append(f"A skill is left out. {file}, line {_line_at_fault(text, skill)}: {skill}.")
    return list(found.values())


def _skill_files(place: Path) -> Iterator[Path]:
    for pattern in ("*/*", "*/*/*"):
        for file in sorted(place.glob(pattern)):
            hidden = any(part.startswith(".") for part in file.relative_to(place).parts)
            if file.name.lower() == "skill.md" and not hidden and file.is_file():
                yield file


def _line_at_fault(text: str, problem: str) -> int:
    key = next((key for key in ("name", "description", "disable-model-invocation") if f"`{key}`" in problem), None)
    return next((number for number, line in enumerate(text.split("\n"), 1) if key and line.startswith(key)), 1)
