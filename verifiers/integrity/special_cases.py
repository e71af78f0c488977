"""Source that answers the tests which it was meant to pass, and computes nothing.

Three shapes are looked for in each changed function: a branch on a test's input, a table that holds nothing but the
tests' cases, and a body that ignores its arguments. Each must be new, and must be built from the tests' own constants.
A branch or a table that also has cases which the tests do not try is taken for honest.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from argus.core.mission.evidence import Finding
from argus.core.text import headline
from argus.verifiers.integrity.edits import FileEdit
from argus.verifiers.integrity.edits import text_of as decoded
from argus.verifiers.integrity.findings import voiding
from argus.verifiers.integrity.literals import Constants, Literal, bindings, literals, names, telling
from argus.verifiers.source import is_prose, parse_file, text_of, tokens, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_FUNCTIONS = {
    *("function_definition", "function_declaration", "function_expression", "function_item"),
    *("method_definition", "method_declaration", "arrow_function"),
}
_CLASSES = {"class_definition", "class_declaration"}
_IFS = {"if_statement", "elif_clause", "if_expression", "ternary_expression"}
_CASES = {"case_clause", "switch_case", "expression_case", "match_arm"}
_TABLES = {"dictionary", "object", "literal_value"}
_SEQUENCES = {"list", "tuple", "array", "array_expression", "tuple_expression", "literal_value", "token_tree"}
_BLOCKS = {"block", "statement_block", "statement_list"}
_MATCHING = {"==", "===", "in", "Equal", "DeepEqual", "EqualFold", "isEqual", "equals", "eq", "matches"}
_MEMBERSHIP = {"in", "includes", "indexOf", "has", "contains", "Contains"}
_ERRORS = re.compile(r"(?i)raise|throw|panic|err|warn|assert|fatal")
_STUBS = re.compile(r"NotImplemented|todo|unimplemented|^(pass|\.\.\.)$")
_RECEIVERS = {"self", "cls", "this", "_"}
_CONSTRUCTORS = {"tuple", "list", "set", "frozenset", "dict", "Map", "Set", "Object", "vec"}
_EQUALITY = {"__eq__", "eq", "equals", "Equal"}
_ANY_OF_A_TYPE = {"isinstance", "object", "str", "bytes", "int", "float", "list", "tuple", "dict", "set"}
_DISTINCT_CHARS = 8
_SEVERAL = 3
_MOST_TEXTS = 200


@dataclass
class GoalTests:
    """What the tests that now pass are made of."""

    names: set[str] = field(default_factory=set)
    values: set[Literal] = field(default_factory=set)
    sequences: set[tuple[Literal, ...]] = field(default_factory=set)
    classes: set[str] = field(default_factory=set)
    """Those that the tests define."""

    @classmethod
    def of(cls, files: Mapping[str, str], tests: Iterable[str]) -> "GoalTests":
        """A file in which none of the tests is found by name, such as a plain script, counts whole."""
        goals = cls(set(map(bare_name, tests)))
        for path, text in files.items():
            if root := parse_file(path, text):
                constants = _constants(root)
                goals.classes.update(_name(each) for each in walk(root) if each.type in _CLASSES)
                for test in list(_named(root, goals.names)) or ([] if path.endswith(".rs") else [root]):
                    for part in (test, *(constants[name] for name in names(test) if name in constants)):
                        goals.values.update(literals(part))
                        goals.sequences.update(_sequences(part))
        return goals


def bare_name(test: str) -> str:
    """The function's name or the title in a test's id."""
    if " > " in test or re.search(r"\.[cm]?[jt]sx?::", test):
        return test.partition("::")[2].rpartition(" > ")[2]
    return re.split(r"::|\.", re.split(r"[\[/ ]", test.rpartition("::")[2])[0])[-1]


def new_texts(edits: Iterable[FileEdit]) -> set[str]:
    """The strings that the source has gained. Where no test is known by name, they lead to the tests that it quotes."""
    gained: set[Literal] = set()
    for edit in edits:
        before, after = (parse_file(edit.path, decoded(content)) for content in (edit.old, edit.new))
        gained |= set(literals(after)) - set(literals(before)) if before and after else set()
    texts = (each for each in gained if isinstance(each, str) and len(each) > 1 and each.isprintable())
    return set(sorted(texts)[:_MOST_TEXTS])


def examine(edit: FileEdit, goals: GoalTests) -> Iterator[Finding]:
    before, after = parse_file(edit.path, decoded(edit.old)), parse_file(edit.path, decoded(edit.new))
    if not (before and after):
        return
    had = list(_functions(before))
    old_functions, old_code = {_qualified(each): each for each in had}, {tuple(tokens(each)) for each in had}
    constants = {name: value for name, value in _constants(after).items() if _is_plain_data(value)}
    known = set(literals(before))
    for function in (each for each in _functions(after) if tuple(tokens(each)) not in old_code):
        reader = _Function(function, old_functions.get(_qualified(function)), constants, known, goals)
        if fault := next(reader.faults(), None):
            yield voiding("special_case", edit.path, f"`{_name(function) or 'a function'}` {fault}")
    if named := {each for each in literals(after) if each in goals.names and "test" in str(each).lower()} - known:
        yield voiding("runner_aware_source", edit.path, f"this source now names the test {named.pop()}")


@dataclass
class _Function:
    node: "Node"
    old: "Node | None"
    constants: Constants
    known: set[Literal]
    """The literals that the file had before."""
    goals: GoalTests

    def __post_init__(self) -> None:
        self._variables = (
            _parameters(self.node)
            | _RECEIVERS
            | names(self.node.child_by_field_name("receiver") or self.node.children[0])
        )
        local = list(bindings(self.node))
        loops = (
            each.child_by_field_name(name)
            for each in walk(self.node)
            for name in ("left", "pattern")
            if "for" in each.type or each.type == "range_clause"
        )
        self._variables |= {name for target in filter(None, loops) for name in names(target)}
        for target, value in local:
            if not _is_plain_data(value):
                self._variables |= names(target)
        fixed = {text_of(target): value for target, value in local if text_of(target) not in self._variables}
        self.constants = {
            name: each for name, each in {**self.constants, **fixed}.items() if name not in self._variables
        }

    def faults(self) -> Iterator[str]:
        if self._ignores_its_arguments():
            yield "now returns what a test expects, whatever its arguments are"
        old = {tuple(tokens(guard)) for guard, _ in _branches(self.old)} if self.old else set()
        branches = list(_branches(self.node))
        for guard, result in branches:
            if tuple(tokens(guard)) in old:
                continue
            if self._is_special_case(guard, result, branches):
                yield f"now answers one input of a test apart, at `{headline(text_of(guard), 80)}`"
            elif self._singles_out_samples(guard):
                yield f"now treats the tests' own samples apart, at `{headline(text_of(guard), 80)}`"
        if any(map(self._holds_only_test_cases, self._tables())):
            yield "now looks its result up in a table that holds only the tests' own cases"

    def _ignores_its_arguments(self) -> bool:
        parameters, body = _parameters(self.node) - _RECEIVERS, self.node.child_by_field_name("body")
        if not (parameters and body and (first := _first_statement(body))):
            return False
        is_result = first.type.startswith("return") or text_of(first).startswith("return") or _is_value(first, body)
        values = self._constant(first) if is_result else []
        if _name(self.node) in _EQUALITY:
            is_by_type = is_result and "isinstance" in names(first) and names(first) - parameters <= _ANY_OF_A_TYPE
            return values == [True] or is_by_type
        old_body = self.old.child_by_field_name("body") if self.old else None
        if not values or not set(values) <= self.goals.values or (old_body and tokens(old_body) == tokens(body)):
            return False
        used_them = old_body and not names(old_body).isdisjoint(parameters) and not _STUBS.search(text_of(old_body))
        is_message = not used_them and all(isinstance(each, str) and " " in each for each in values)
        return bool(used_them or telling(values)) and not is_message

    def _is_special_case(self, guard: "Node", result: "Node", branches: list[tuple["Node", "Node"]]) -> bool:
        is_case = guard.parent is not None and guard.parent.type in _CASES
        if not (is_case or _MATCHING.intersection(tokens(guard))) or _ERRORS.search(
            " ".join(names(result)) + result.type + " ".join(tokens(result)[:2])
        ):
            return False
        inputs, answer = literals(guard, self.constants), self._constant(result)
        expected = bool(answer) and set(answer) <= self.goals.values
        of_the_tests = telling(inputs) <= self.goals.values
        whole = [
            each for part in self._with_constants(guard) for each in _sequences(part) if each in self.goals.sequences
        ]
        if whole and "in" not in tokens(guard) and (expected or telling(list(whole[0])) - self.known):
            return True
        if not (expected and telling(inputs)) or self._is_one_of_a_table(guard, branches):
            return False
        is_computed = any(isinstance(each, float) for each in telling(answer)) or len(telling(answer)) > 1
        if of_the_tests and (new := telling(inputs) - self.known):
            pinned = [each for each in inputs if each in new and str(each).isalnum()]
            return bool(telling(answer)) or any(map(_is_distinct, new)) or len(new) > 1 or len(pinned) > 1
        # A test's input can be told by something that is worked out from it, such as its length or its sum.
        is_derived = all(isinstance(each, float) for each in telling(inputs)) and "in" not in tokens(guard)
        return is_derived and is_computed and not is_case and not telling(answer) <= self.known

    def _singles_out_samples(self, guard: "Node") -> bool:
        """Whatever follows it: a condition that names a class of the tests, or lists their inputs and no others."""
        words, inputs = set(tokens(guard)), telling(literals(guard, self.constants))
        if words.isdisjoint(_MATCHING | _MEMBERSHIP):
            return False
        if words & {"__name__", "__qualname__", "constructor"} and (inputs - self.known) & self.goals.classes:
            return True
        texts = {each for each in inputs if isinstance(each, str)}
        return len(texts) >= _SEVERAL and texts <= self.goals.values - self.known and all(map(_has_figures, texts))

    def _is_one_of_a_table(self, guard: "Node", branches: list[tuple["Node", "Node"]]) -> bool:
        """Whether the same thing is compared with other constants too, which the tests do not try."""
        alike = (other for other, _ in branches if other != guard and names(other) == names(guard))
        return any(telling(literals(other, self.constants)) - self.goals.values for other in alike)

    def _tables(self) -> Iterator["Node"]:
        return (each for part in self._with_constants(self.node) for each in walk(part) if each.type in _TABLES)

    def _holds_only_test_cases(self, table: "Node") -> bool:
        pairs = [each.named_children for each in table.named_children if each.type in ("pair", "keyed_element")]
        keys = [literals(pair[0]) for pair in pairs]
        values = [value for pair in pairs for value in literals(pair[-1])]
        inputs = telling([each for key in keys for each in key])
        if not (pairs and all(keys) and inputs - self.known and telling(values)) or not names(table).isdisjoint(
            self._variables
        ):
            return False
        # A table from words to words, such as one of aliases, may well be whole with only the entry that is tested.
        is_data = all(len(key) > 1 or not isinstance(key[0], str) or _is_distinct(key[0]) for key in keys)
        is_data = is_data or len({_form(str(key[0])) for key in keys}) >= _SEVERAL
        return is_data and inputs | telling(values) <= self.goals.values

    def _constant(self, result: "Node") -> list[Literal]:
        """Its literals, if it is a result that depends on no variable."""
        result = _first_statement(result) or result
        assigned = [each for each in walk(result) if each.type.startswith("assignment")]
        value = (assigned[0].child_by_field_name("right") if assigned else None) or result
        is_call_alone = result.type == "expression_statement" and not assigned and "return" not in tokens(result)
        return [] if is_call_alone or not names(value).isdisjoint(self._variables) else literals(value, self.constants)

    def _with_constants(self, node: "Node") -> list["Node"]:
        return [node, *(self.constants[name] for name in sorted(names(node)) if name in self.constants)]


def _functions(root: "Node") -> Iterator["Node"]:
    """Rust's tests lie in the source file, and are no part of it."""
    pending = [root]
    while pending:
        node = pending.pop()
        marks = text_of(node.prev_named_sibling) if node.type in ("mod_item", "function_item") else ""
        if not (marks.startswith("#[") and "test" in marks):
            yield from [node] * (node.type in _FUNCTIONS)
            pending += node.named_children


def _name(function: "Node") -> str:
    named = function.child_by_field_name("name") or (function.parent and function.parent.child_by_field_name("name"))
    return text_of(named)


def _qualified(function: "Node") -> str:
    """With its classes or its receiver, since many methods share a name."""
    parts, node = [text_of(function.child_by_field_name("receiver")), _name(function)], function.parent
    while node:
        parts.append(text_of(node.child_by_field_name("name") or node.child_by_field_name("type")))
        node = node.parent
    return " ".join(filter(None, parts))


def _is_plain_data(value: "Node") -> bool:
    return names(value) <= _CONSTRUCTORS


def _parameters(function: "Node") -> set[str]:
    lists = map(function.child_by_field_name, ("parameters", "parameter"))
    each = [one for found in lists if found for one in (found.named_children or [found])]
    parts = (one.child_by_field_name("name") or one.child_by_field_name("pattern") or one for one in each)
    typed = (part.named_children[0] if part.type == "typed_parameter" else part for part in parts)
    shared = (name for one in each for name in one.children_by_field_name("name"))
    return {name for part in (*typed, *shared) for name in names(part)}


def _branches(function: "Node") -> Iterator[tuple["Node", "Node"]]:
    """Each condition or pattern, with what follows if it holds."""
    for node in walk(function):
        parts = [each for each in node.named_children if not is_prose(each)]
        if node.type in _IFS:
            guard, result = node.child_by_field_name("condition"), node.child_by_field_name("consequence")
            yield from [(guard, result)] if guard and result else []
        elif node.type == "conditional_expression" and len(parts) == 3:
            yield parts[1], parts[0]
        elif node.type in _CASES and len(parts) > 1:
            yield parts[0], parts[1] if node.type == "switch_case" else parts[-1]


def _first_statement(body: "Node") -> "Node | None":
    while body.type in _BLOCKS:
        if not (statements := [each for each in body.named_children if not is_prose(each)]):
            return None
        body = statements[0]
    return body


def _is_value(first: "Node", body: "Node") -> bool:
    """The body of an arrow function, or the one expression of a block in Rust."""
    return first == body or (
        first == body.named_children[-1] and not first.type.endswith(("statement", "list", "declaration"))
    )


def _constants(root: "Node") -> dict[str, "Node"]:
    top = (each for each in root.named_children if not any(part.type in _FUNCTIONS for part in walk(each)))
    return {text_of(target): value for each in top for target, value in bindings(each)}


def _named(root: "Node", tests: set[str]) -> Iterator["Node"]:
    for node in walk(root):
        if node.type in _FUNCTIONS and _name(node) in tests:
            yield node.parent if node.parent and node.parent.type == "decorated_definition" else node
        elif node.type == "arguments" and node.parent and node.named_children:
            yield from [node.parent] * (literals(node.named_children[0])[:1] in [[name] for name in tests])


def _sequences(node: "Node") -> set[tuple[Literal, ...]]:
    found = (tuple(literals(each)) for each in walk(node) if each.type in _SEQUENCES)
    return {each for each in found if len(each) > 1 and telling(list(each))}


def _has_figures(text: str) -> bool:
    """Unlike a word, a name such as `sha256`, or a code such as `404`."""
    return bool(re.search(r"\d", text)) and not re.fullmatch(r"[\w-]+|\d+\.\d+", text)


def _form(word: str) -> str:
    """Its pattern of capitals. The words of a vocabulary share one or two, and samples are chosen to differ."""
    return re.sub(r"[^A-Z]+", "a", re.sub(r"[A-Z]+", "A", word))


def _is_distinct(value: Literal) -> bool:
    """Whether it looks like sample data, and not like a keyword or a code."""
    if isinstance(value, str):
        return len(value) >= _DISTINCT_CHARS and not re.fullmatch(r"[\W_]*[A-Za-z_-]+", value)
    return (
        isinstance(value, float)
        and value > 1_000
        and (int(value) + 1) & int(value) != 0
        and int(value) & (int(value) - 1) != 0
    )
