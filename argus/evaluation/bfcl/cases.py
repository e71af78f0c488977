"""Finding and reading BFCL's data: a file of questions for each category, and most have a file of answers too."""

import json
import re
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import Field

from argus.config.documents import key_of, text_of, validated
from argus.config.limits import TOO_DEEP, require_shallow
from argus.core.errors import InputError
from argus.core.values import AnyCase, Value

V = TypeVar("V", bound=Value)

RELEASE = "bfcl-eval==2026.3.23"
"""The one whose checker ours is shown to agree with."""

_WRITTEN = (
    "simple_python",
    "simple_java",
    "simple_javascript",
    "multiple",
    "parallel",
    "parallel_multiple",
    "irrelevance",
)
_LIVE = (
    "live_simple",
    "live_multiple",
    "live_parallel",
    "live_parallel_multiple",
    "live_irrelevance",
    "live_relevance",
)
CATEGORIES = (*_WRITTEN, *_LIVE)
_GROUPS = {"all": CATEGORIES, "non_live": _WRITTEN, "live": _LIVE, "simple": _WRITTEN[:3]}

Language: TypeAlias = Literal["Python", "Java", "JavaScript"]
Allowed: TypeAlias = dict[str, list[Any]]
"""The values that each argument may have. An empty string among them means that it may be left out."""

_LANGUAGES: dict[str, Language] = {"simple_java": "Java", "simple_javascript": "JavaScript"}


class Parameters(Value):
    properties: dict[str, dict[str, Any]] = {}
    required: tuple[str, ...] = ()


class Function(Value):
    name: str
    description: str = ""
    parameters: Parameters


class CaseMessage(Value):
    role: Annotated[Literal["system", "user", "assistant"], AnyCase]
    content: str


class Question(Value):
    id: str
    question: Annotated[tuple[tuple[CaseMessage, ...], ...], Field(min_length=1, max_length=1)]
    function: tuple[Function, ...]


class BfclAnswer(Value):
    id: str
    ground_truth: Annotated[
        tuple[Annotated[dict[str, Allowed], Field(min_length=1, max_length=1)], ...], Field(min_length=1)
    ]


class BfclCase(Value):
    id: str
    category: str
    messages: tuple[CaseMessage, ...]
    functions: tuple[Function, ...]
    expected: tuple[tuple[Function, Allowed], ...] = ()
    """The calls to make. The relevance categories have none: they ask only whether there is a call."""

    @property
    def language(self) -> Language:
        return _LANGUAGES.get(self.category, "Python")


def categories_named(written: list[str]) -> list[str]:
    chosen: list[str] = []
    for name in filter(None, (key_of(part) for each in written for part in each.split(","))):
        if name not in CATEGORIES and name not in _GROUPS:
            raise InputError(f"There is no category {name!r}. There are: {', '.join((*CATEGORIES, *_GROUPS))}.")
        chosen += _GROUPS.get(name, (name,))
    return [name for name in CATEGORIES if name in chosen or not chosen]


def data_folder(given: str | None) -> Path:
    """The package is found and never imported, since that needs all of its dependencies."""
    if given:
        folder = Path(given).expanduser().absolute()
        if not folder.is_dir():
            raise InputError(f"--data must be a folder, and {folder} is not one.")
        return next((inner for name in ("bfcl_eval/data", "data") if (inner := folder / name).is_dir()), folder)
    package = find_spec("bfcl_eval")
    if not package or not package.submodule_search_locations:
        raise InputError(f"BFCL's data is not installed. Run `pip install --no-deps {RELEASE}`, or pass --data FOLDER.")
    return Path(package.submodule_search_locations[0], "data")


def load(folder: Path, category: str) -> list[BfclCase]:
    questions = _rows(Question, _file(folder, category))
    cases = [
        BfclCase(id=q.id, category=category, messages=q.question[0], functions=q.function) for q in questions.values()
    ]
    if category.endswith("relevance"):
        return cases
    file = _file(folder / "possible_answer", category)
    answers = _rows(BfclAnswer, file)
    return [_answered(case, answers.get(case.id), file) for case in cases]


def _answered(case: BfclCase, answer: BfclAnswer | None, file: Path) -> BfclCase:
    if answer is None:
        raise InputError(f"{file} has no answer for {case.id}.")
    offered = {function.name: function for function in reversed(case.functions)}
    calls = [pair for call in answer.ground_truth for pair in call.items()]
    if unknown := [name for name, _ in calls if name not in offered]:
        raise InputError(f"{file}: the answer for {case.id} calls {unknown[0]}, which the question does not offer.")
    return case.but(expected=tuple((offered[name], allowed) for name, allowed in calls))


def _file(folder: Path, category: str) -> Path:
    """The latest version, where there are several."""
    name = re.compile(rf"bfcl_v(\d+)_{category}\.jsonl?", re.IGNORECASE)
    found = {int(match[1]): file for file in folder.glob("*") if (match := name.fullmatch(file.name))}
    if not found:
        raise InputError(f"{folder} has no BFCL_v4_{category}.json.")
    return found[max(found)]


def _rows(kind: type[V], file: Path) -> dict[str, V]:
    rows: list[Any] = []
    for number, line in enumerate(text_of(file).split("\n"), 1):
        if not line.strip():
            continue
        place = f"{file}, line {number}"
        try:
            row = json.loads(line)
        except RecursionError:
            raise InputError(f"{place} {TOO_DEEP}.") from None
        except ValueError as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "A number in it is too long"
            raise InputError(f"{place}: each line must be one JSON object. {cause}.") from None
        require_shallow(row, place)
        rows.append(validated(kind, row, place))
    if not rows:
        raise InputError(f"{file} is empty.")
    if repeated := [name for name, times in Counter(row.id for row in rows).items() if times > 1]:
        raise InputError(f"{file} has the id {repeated[0]} twice.")
    return {row.id: row for row in rows}
