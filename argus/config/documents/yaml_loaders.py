"""Loading YAML so that a scalar stays as it was written: `1.10`, `010` and `no` are not changed."""

import json
from collections import Counter
from typing import Any

import yaml

from argus.core.text import headline

_LONGEST_READ_IN_PYTHON = 20_000


def once_each(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    merged = dict(pairs)
    if len(merged) < len(pairs):
        raise ValueError(f"the key {headline(Counter(key for key, _ in pairs).most_common(1)[0][0])!r} appears twice")
    return merged


class _Faithful(yaml.constructor.SafeConstructor):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        once_each(
            [(key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode) and key.value != "<<"]
        )
        return super().construct_mapping(node, deep)

    def faithful(self, node: yaml.ScalarNode) -> object:
        """Text, unless its value reads back the same."""
        try:
            value = json.loads(node.value.lower())
        except ValueError:
            return node.value
        return value if json.dumps(value) == node.value.lower() else node.value


for _tag in ("bool", "int", "float", "timestamp"):
    _Faithful.add_constructor(f"tag:yaml.org,2002:{_tag}", _Faithful.faithful)  # type: ignore[type-var]


class _InPython(_Faithful, yaml.SafeLoader):
    """Takes a question mark inside braces as text, as YAML 1.2 and libyaml do: `{ask: Ship it?}`."""

    _in_plain_text = False

    def scan_plain(self) -> Any:
        self._in_plain_text = True
        token = super().scan_plain()
        self._in_plain_text = False
        return token

    def peek(self, index: int = 0) -> str:
        character: str = super().peek(index)
        return "q" if character == "?" and self._in_plain_text else character


_QUICK = type("_InC", (_Faithful, yaml.CSafeLoader), {}) if yaml.__with_libyaml__ else _InPython


def loader_for(text: str) -> type[yaml.SafeLoader]:
    """PyYAML's own parser says best what is wrong, and takes seconds over a long text. libyaml takes none."""
    return _InPython if len(text) <= _LONGEST_READ_IN_PYTHON else _QUICK
