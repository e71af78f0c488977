"""SKILL.md: YAML front matter with a name and a description, then the instructions."""

import re
from typing import NamedTuple

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_TRUE, _FALSE = ("true", "yes", "on", "1"), ("", "false", "no", "off", "0")


class Skill(NamedTuple):
    name: str
    description: str
    body: str
    user_only: bool = False
    """Set by `disable-model-invocation`."""

    def __str__(self) -> str:
        description = self.description.replace("'", "''")
        return f"---\nname: {self.name}\ndescription: '{description}'\n---\n{self.body}\n"


def read_skill(text: str, default_name: str = "") -> Skill | str:
    """The skill, or what is wrong with it. Fields are read as plain text, so a colon in one does no harm."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").lstrip()
    front = _FRONT_MATTER.match(text)
    if not front:
        return "it does not begin with front matter between two `---` lines"
    name, description = _field(front[1], "name") or default_name, _field(front[1], "description")
    if not _NAME.fullmatch(name) or len(name) > 64:
        return "its `name` must be 1 to 64 lower-case letters, digits and single hyphens"
    if not 0 < len(description) <= 1_024:
        return "its `description` must be 1 to 1,024 characters"
    switch = _field(front[1], "(?i:disable[-_]model[-_]invocation)").partition("#")[0].strip(" '\"").lower()
    if switch not in (*_TRUE, *_FALSE):
        return "its `disable-model-invocation` must be true or false"
    return Skill(name, description, text[front.end() :].strip(), user_only=switch in _TRUE)


def _field(front: str, key: str) -> str:
    found = re.search(rf"^{key}[ \t]*:[ \t]*(?:[|>][+-]?[ \t]*$)?(.*(?:\n[ \t]+.*)*)", front, re.MULTILINE)
    value = " ".join(found[1].split()) if found else ""
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return value[1:-1].replace("''", "'") if value[0] == "'" else value[1:-1].replace('\\"', '"')
    return value
