"""Reading YAML, TOML or JSON as people really save it, and saying plainly what is wrong with it."""

import difflib
import json
import re
import shlex
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from argus.config.documents import yaml
from argus.config.documents.size_check import SizeCheck
from argus.config.limits import DEEPEST, LARGEST_FILE_BYTES, LONGEST_COMMAND
from argus.core.errors import InputError
from argus.core.text import clip, headline
from argus.core.units import parse_seconds
from argus.system.encoding import decode

S = TypeVar("S", bound=BaseModel)

_LARGEST_TEXT_BYTES = 8_000_000
_LONGEST_PROBLEM = 1_000


Seconds = Annotated[float, BeforeValidator(parse_seconds)]


def _listed(value: object) -> object:
    """One item may stand for a list of one, and an empty row for nothing."""
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if item is not None and not (isinstance(item, str) and not item.strip())]


def _number(value: object) -> object:
    """`2_000_000`, `2,000,000`, `2M`, `500k` and `$5`. A decimal comma would be ambiguous, so it is refused."""
    if isinstance(value, bool):
        raise ValueError("should be a number")
    if not isinstance(value, str):
        return value
    found = re.fullmatch(r"\$?\s*+(\d{1,3}(?:,\d{3})+|\d[\d_]*)?(\.\d+)?\s*+([km]?)", value.strip().lower())
    if not found or not (found[1] or found[2]):
        raise ValueError(f"{headline(value)!r} is not a number such as 250000, 2M or 12.50")
    return round(
        float(re.sub("[,_]", "", found[1] or "") + (found[2] or "")) * {"": 1, "k": 1e3, "m": 1e6}[found[3]], 6
    )


def short(text: str) -> str:
    """For a text that is taken apart, such as a command line or a regular expression."""
    if len(text) > LONGEST_COMMAND:
        raise ValueError(f"has {len(text):,} characters, and the limit is {LONGEST_COMMAND:,}")
    return text


def _words(written: object) -> object:
    """A command line is split as a shell would split it, and then run with no shell."""
    if isinstance(written, str):
        return shlex.split(short(written))
    if not isinstance(written, list):
        return written
    short(" ".join(map(str, written)))
    return [str(word).lower() if isinstance(word, bool) else word for word in written]


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name.strip(), re.ASCII):
        raise ValueError("must be a variable's name alone. Its value is taken from your environment")
    return name.strip()


Listed = BeforeValidator(_listed)
Number = BeforeValidator(_number)
Count = Annotated[int, Number, Field(gt=0, lt=10**15)]
Short = Annotated[str, AfterValidator(short)]
Texts = Annotated[tuple[str, ...], Listed]
Argv = Annotated[tuple[str, ...], BeforeValidator(_words)]
Variable = Annotated[str, AfterValidator(_variable)]
Variables = Annotated[tuple[Variable, ...], Listed]


def key_of(written: object) -> str:
    return re.sub(r"[-\s]+", "_", str(written).strip().lower())


class Section(BaseModel):
    """A mapping in a user's file. Keys may be in any case, with hyphens or underscores; an empty one is not set."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )
    short_key: ClassVar[str] = ""
    """The key that a bare string, written in place of the mapping, is the value of."""

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, written: Any) -> Any:
        written = cls._expand(written)
        if not isinstance(written, Mapping):
            return written
        tidy = {key_of(key): value for key, value in written.items()}
        if len(tidy) < len(written):
            raise ValueError("has the same key twice, spelt in two ways")
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        if cls.model_config.get("extra") == "forbid" and (unknown := sorted(tidy.keys() - keys)):
            near = difflib.get_close_matches(unknown[0], keys, 1)
            advice = f"Did you mean {near[0]!r}?" if near else f"The keys are: {', '.join(keys)}."
            raise ValueError(f"has an unknown key {headline(unknown[0])!r}. {advice}")
        return {key: value for key, value in tidy.items() if value is not None}

    @classmethod
    def _expand(cls, written: Any) -> Any:
        """The mapping that a short form stands for."""
        return {cls.short_key: written} if cls.short_key and isinstance(written, str) else written


def validated(kind: type[S], values: object, source: str, *, named: bool = True) -> S:
    """`named` says that the source holds several values, so that a message must name the key."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(part + 1) if isinstance(part, int) else headline(part) for part in first["loc"])
        if first["type"] == "value_error":
            problem = clip(first["msg"].removeprefix("Value error, "), _LONGEST_PROBLEM)
        elif first["type"] == "missing":
            problem = "is missing"
        else:
            # A key in the wrong place must not be echoed, so only what is short or plainly no secret is quoted.
            given = first["input"]
            shown = "" if isinstance(given, Mapping) or "key" in place else f", not {headline(repr(given), 60)}"
            problem = (
                re.sub(r"^Input | or instance of \w+", "", first["msg"]).replace("valid dictionary", "mapping") + shown
            )
        where = f"{source}: `{place}`" if place and named else source
        raise InputError(f"{where} {problem}{'' if problem.endswith(('.', '?')) else '.'}") from None


def from_flags(kind: type[S], **values: object) -> S:
    """One at a time, so that a message names the flag."""
    for name, value in values.items():
        validated(kind, {name: value}, f"--{name.replace('_', '-')}", named=False)
    return kind.model_validate(values)


def read(file: Path, suffix: str = "") -> object:
    """`suffix` gives the format, where the file's name does not."""
    text = text_of(file, LARGEST_FILE_BYTES)
    try:
        match suffix or file.suffix.lower():
            case ".toml":
                SizeCheck().toml(text)
                values: object = tomllib.loads(text)
            case ".json":
                values = json.loads(text, object_pairs_hook=_json_object) if text.strip() else None
            case _:
                values = yaml.load(text)
        SizeCheck().loaded(values)
        _require_sendable(values)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{file}{line}: {error.problem}. Check the indentation, and quote text that holds a colon."
        ) from None
    except RecursionError:
        raise InputError(f"{file} cannot be read: it is nested over {DEEPEST} levels deep.") from None
    except (ValueError, YAMLError) as error:
        raise InputError(f"{file} cannot be read: {headline(str(error), 200)}.") from None
    return {} if values is None else values


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    yaml.require_unique(key for key, _ in pairs)
    return dict(pairs)


def text_of(file: Path, largest_bytes: int = _LARGEST_TEXT_BYTES) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(largest_bytes + 1)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    if len(content) > largest_bytes:
        raise InputError(f"{file} is over {largest_bytes / 1_000_000:g} MB, which is the limit.")
    try:
        text = decode(content, errors="strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}, line {line}: this is not UTF-8. Save the file as UTF-8.") from None
    # A no-break space in the indentation or after a key comes from a web page, and means a space.
    text = (
        re.sub(r"(?m)^[\s-]*(?:[\w\"-]+\s*[:=]\s*)?", lambda lead: lead[0].replace("\xa0", " "), text)
        if "\xa0" in text
        else text
    )
    return re.sub(r"(?m)^[ \t]+$", "", text.replace("\r", "\n"))


def _require_sendable(value: object) -> None:
    if isinstance(value, str) and re.search("[\0\ud800-\udfff]", value):
        raise ValueError("a text in it holds a NUL or half of a surrogate pair")
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _require_sendable(each)
