"""Reading YAML so that a scalar stays as it was written: `1.10`, `010` and `no` are not changed."""

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from argus.config.documents.size_check import SizeCheck
from argus.core.text import headline


def require_unique(keys: Iterable[str]) -> None:
    if repeated := [key for key, times in Counter(keys).items() if times > 1]:
        raise ValueError(f"the key {headline(repeated[0])!r} appears twice")


class _Constructor(SafeConstructor):
    def construct_mapping(self, node: MappingNode, deep: bool = False) -> Any:
        """The library's own message for a repeated key quotes both values, which may be secrets."""
        if isinstance(node, MappingNode):
            require_unique(key.value for key, _ in node.value if isinstance(key, ScalarNode))
        return super().construct_mapping(node, deep)

    def construct_as_written(self, node: ScalarNode) -> object:
        """Text, unless its value reads back the same."""
        with suppress(ValueError):
            if json.dumps(value := json.loads(node.value.lower())) == node.value.lower():
                return value
        return node.value


for _tag in ("bool", "int", "float", "timestamp"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_tag}", _Constructor.construct_as_written)


def compose(text: str) -> Node | None:
    """The C parser is thirty times as quick, but it is YAML 1.1 and refuses `{ask: Ship it?}` or a URL in braces."""
    with suppress(YAMLError):
        return _compose(text, pure=False)
    return _compose(text, pure=True)


def _compose(text: str, *, pure: bool) -> Node | None:
    SizeCheck().yaml(YAML(typ="safe", pure=pure).parse(text))
    node: Node | None = YAML(typ="safe", pure=pure).compose(text)
    return node


def load(text: str) -> object:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        return (node := compose(text)) and yaml.constructor.construct_document(node)
    except (AssertionError, TypeError) as error:  # an unknown `%YAML` version, or a mapping inside a key
        raise ValueError(error) from None
