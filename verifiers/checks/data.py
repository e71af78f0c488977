"""`data`: records against a JSON Schema, with counts and uniqueness."""

import json
from asyncio import to_thread
from collections.abc import Iterator
from typing import Annotated, Any, Self

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from pydantic import Field, JsonValue, NonNegativeInt, StrictBool, model_validator
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from argus.core.mission.contract import Check
from argus.core.text import count, headline
from argus.core.values import AnyCase
from argus.verifiers.checks.outputs import gather, reading_from_faults
from argus.verifiers.checks.records import FORMATS, Format, read_records
from argus.verifiers.globs import matches
from argus.verifiers.options import OneOrMore, Options, RepoPath, RepoPaths
from argus.verifiers.protocol import CannotRun, Case, Reading, Subject


class DataOptions(Options):
    path: Annotated[RepoPaths, Field(min_length=1)]
    format: Annotated[Format | None, AnyCase] = None
    json_schema: dict[str, JsonValue] | RepoPath = Field(default={}, alias="schema")
    min_records: NonNegativeInt = 1
    max_records: NonNegativeInt | None = None
    unique: Annotated[StrictBool | tuple[Annotated[tuple[str, ...], OneOrMore], ...], OneOrMore] = False
    protect: RepoPaths = ()

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.max_records is not None and self.min_records > self.max_records:
            raise ValueError("`min_records` is above `max_records`")
        return self


class Data:
    def __init__(self, check: Check) -> None:
        self._check, self._options = check, DataOptions.of(check)

    async def measure(self, base: Subject) -> Reading:
        schema = self._options.json_schema
        protects = (*self._options.protect, *([schema] if isinstance(schema, str) else []))
        return (await self._read(base, base)).as_a_whole(self._check.name).but(protects=protects)

    async def judge(self, case: Case) -> Reading:
        return (await self._read(case.candidate, case.base)).as_a_whole(self._check.name, case.before)

    async def _read(self, subject: Subject, base: Subject) -> Reading:
        schema = await self._schema(base)
        products = await gather(self._check, subject, self._options.path, is_base=subject is base)
        return products.failure or await to_thread(self._examine, products.files, schema)

    async def _schema(self, base: Subject) -> dict[str, Any]:
        if isinstance(source := self._options.json_schema, dict):
            return source
        if (content := await base.read(source)) is None:
            raise CannotRun(f"the schema {source} is not in the repository. Add it, or write it in the contract.")
        try:
            return dict(
                YAML(typ="safe", pure=True).load(content) if source.endswith((".yaml", ".yml")) else json.loads(content)
            )
        except (ValueError, TypeError, YAMLError) as error:
            raise CannotRun(f"the schema {source} cannot be read: {error}. Correct it.") from None

    def _examine(self, files: dict[str, bytes], schema: dict[str, Any]) -> Reading:
        validator, types, options = _validator(schema), _column_types(schema), self._options
        faults = [f"no file matches {glob}" for glob in options.path if not any(matches(p, [glob]) for p in files)]
        records: list[tuple[str, Any]] = []
        for path, content in files.items():
            try:
                if not (form := options.format or FORMATS.get(path.rpartition(".")[2].lower())):
                    raise ValueError("its ending names no format, and the check gives no `format`")
                records += [(f"{path}, {place}", record) for place, record in read_records(content, form, types)]
            except ValueError as error:
                faults.append(f"{path}: {error}")
        faults += [*_violations(validator, records), *self._repeats(records)]
        if len(records) < options.min_records:
            faults.append(f"{count(len(records), 'record')}, and there must be at least {options.min_records:,}")
        if options.max_records is not None and len(records) > options.max_records:
            faults.append(f"{count(len(records), 'record')}, and there may be at most {options.max_records:,}")
        return reading_from_faults(faults, f"{count(len(records), 'valid record')} in {count(len(files), 'file')}")

    def _repeats(self, records: list[tuple[str, Any]]) -> Iterator[str]:
        unique = self._options.unique
        for fields in [()] * unique if isinstance(unique, bool) else unique:
            first: dict[str, str] = {}
            for place, record in records:
                if absent := [name for name in fields if not isinstance(record, dict) or name not in record]:
                    yield f"{place}: has no `{absent[0]}`"
                    continue
                key = json.dumps([_plain(record[name]) for name in fields] or record, sort_keys=True)
                if first.setdefault(key, place) != place:
                    yield f"{place}: repeats {'the ' + ' and '.join(fields) + ' of ' if fields else ''}{first[key]}"


def _plain(value: Any) -> Any:
    """Neither padding nor a decimal point makes a value distinct."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return " ".join(value.split()) if isinstance(value, str) else value


def _validator(schema: dict[str, Any]) -> Validator:
    kind = validator_for(schema, default=Draft202012Validator)
    registry: Registry[Any] = Registry()  # Empty, so that nothing is ever fetched.
    try:
        kind.check_schema(schema)
        resolver = registry.resolver_with_root(DRAFT202012.create_resource(schema))
        for reference in _references(schema):
            resolver.lookup(reference)
    except SchemaError as error:
        raise CannotRun(f"its schema is not a valid JSON Schema: {error.message}. Correct it.") from None
    except Unresolvable as error:
        raise CannotRun(f"its schema refers to {error.ref}, which is not in it. Copy that under `$defs`.") from None
    return kind(schema, registry=registry, format_checker=kind.FORMAT_CHECKER)


def _references(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        yield from (node[key] for key in ("$ref", "$dynamicRef") if isinstance(node.get(key), str))
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from _references(child)


def _violations(validator: Validator, records: list[tuple[str, Any]]) -> Iterator[str]:
    for place, record in records:
        try:
            if error := best_match(validator.iter_errors(record)):
                yield f"{place}: {''.join(f'{key}: ' for key in error.absolute_path)}{headline(error.message, 200)}"
        except RecursionError:
            yield f"{place}: is nested too deeply to check"


def _column_types(schema: dict[str, Any]) -> dict[str, list[str]]:
    columns = {name: rule for name, rule in schema.get("properties", {}).items() if isinstance(rule, dict)}
    types = {name: rule.get("type", []) for name, rule in columns.items()}
    return {name: [kinds] if isinstance(kinds, str) else kinds for name, kinds in types.items()}
