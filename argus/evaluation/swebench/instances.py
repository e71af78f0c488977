"""SWE-bench instances, from a file or from the Hugging Face data set."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from argus.config.documents import key_of
from argus.config.limits import TOO_DEEP, require_fit_for_an_intent, require_shallow
from argus.core.errors import InputError
from argus.core.text import headline, sendable
from argus.system.encoding import decode

DATA_SETS = {
    "verified": "SWE-bench/SWE-bench_Verified",
    "lite": "SWE-bench/SWE-bench_Lite",
    "pro": "ScaleAI/SWE-bench_Pro",
}

_LARGEST_BYTES = 1_000_000_000
_BETWEEN_ROWS = re.compile(r"\s*")
_PRO_PARTS = {"requirements": "Requirements", "interface": "The interface to provide"}


class Instance(NamedTuple):
    id: str
    base_commit: str
    problem: str
    """All that the agent is told."""
    image: str
    is_pro: bool
    row: dict[str, Any]
    """As it was read, with keys in small letters. Only the harness is given it."""

    @property
    def folder(self) -> str:
        """Where the image has the repository."""
        return "/app" if self.is_pro else "/testbed"


def located(source: str) -> str:
    """A data set's short name, or else a file's real path."""
    name = source.strip().lower()
    return name if name in DATA_SETS else str(Path(source).expanduser().resolve())


def load(source: str) -> dict[str, Instance]:
    """By id, in the source's order."""
    found: dict[str, Instance] = {}
    for number, row in enumerate(_fetched(source) if source in DATA_SETS else _read(Path(source)), 1):
        instance = _instance(row, f"{source}, instance {number}")
        if instance.id in found:
            raise InputError(f"{source} has the instance {instance.id} twice.")
        found[instance.id] = instance
    if not found:
        raise InputError(f"{source} holds no instance.")
    return found


def require_extra(package: str, purpose: str) -> None:
    if not find_spec(package):
        raise InputError(f"{purpose} needs the package {package}. Install Argus with its `eval` extra.")


def _fetched(name: str) -> Iterable[object]:
    require_extra("datasets", "Loading a data set")
    import datasets

    try:
        return list(datasets.load_dataset(DATA_SETS[name], split="test"))
    except Exception as error:  # the library's errors for a missing network have no common base
        raise InputError(
            f"{DATA_SETS[name]} could not be loaded from Hugging Face: {headline(str(error), 300).rstrip('.')}. "
            "Check the network, or save its instances to a file and name that."
        ) from None


def _read(file: Path) -> Iterable[object]:
    if not file.is_file():
        raise InputError(f"There is no file {file}. Name one, or a data set: {', '.join(DATA_SETS)}.")
    if file.stat().st_size > _LARGEST_BYTES:
        raise InputError(f"{file} is over {_LARGEST_BYTES // 1_000_000:,} MB, which is the limit.")
    content = file.read_bytes()
    if content.startswith(b"PAR1"):
        return _parquet_rows(file)
    try:
        return list(_json_rows(decode(content, errors="strict")))
    except json.JSONDecodeError as error:
        raise InputError(f"{file}, line {error.lineno}: this is not JSON ({error.msg}).") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8. Save it as JSON or JSON lines in UTF-8, or as Parquet.") from None
    except RecursionError:
        raise InputError(f"{file} {TOO_DEEP}.") from None
    except ValueError:
        raise InputError(f"{file} holds a number that is too long.") from None


def _json_rows(text: str) -> Iterator[object]:
    """One list, or one object after another, whatever the file is called."""
    decoder, at = json.JSONDecoder(), 0
    while (gap := _BETWEEN_ROWS.match(text, at)) and gap.end() < len(text):
        value, at = decoder.raw_decode(text, gap.end())
        yield from (row for row in (value if isinstance(value, list) else [value]) if row not in (None, {}))


def _parquet_rows(file: Path) -> Iterable[object]:
    require_extra("pyarrow", "Reading Parquet")
    import pyarrow.parquet

    try:
        return list(pyarrow.parquet.read_table(file).to_pylist())
    except pyarrow.ArrowException as error:
        raise InputError(f"{file} cannot be read as Parquet: {headline(str(error), 200)}") from None


def _instance(written: object, place: str) -> Instance:
    if not isinstance(written, Mapping):
        raise InputError(f"{place} must be an object with `instance_id`, `base_commit` and `problem_statement`.")
    require_shallow(dict(written), place)
    row = {key_of(key): value for key, value in written.items()}

    def text(key: str, shape: str = r".+") -> str:
        value = row.get(key)
        if not (isinstance(value, str) and re.fullmatch(shape, value.strip(), re.DOTALL)):
            raise InputError(f"{place}: `{key}` is {f'not usable: {headline(repr(value))}' if value else 'missing'}.")
        return sendable(value.strip())

    name, is_pro = text("instance_id", r"[A-Za-z0-9][A-Za-z0-9_.-]{0,199}"), not row.keys().isdisjoint(_PRO_PARTS)
    parts = [f"{title}:\n{text(key)}" for key, title in _PRO_PARTS.items() if str(row.get(key) or "").strip()]
    if row.get("image"):
        image = text("image", r"\S+")
    elif is_pro:
        image = "jefzda/sweap-images:" + text("dockerhub_tag", r"\S+")
    else:
        image = f"swebench/sweb.eval.x86_64.{name.lower().replace('__', '_1776_')}:latest"
    problem = "\n\n".join([text("problem_statement"), *parts]).replace("\r\n", "\n")
    require_fit_for_an_intent(problem, f"{place}: the problem")
    return Instance(name, text("base_commit", r"[0-9a-fA-F]{7,64}").lower(), problem, image, is_pro, row)
