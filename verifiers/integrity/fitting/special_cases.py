"""Source that answers the tests which it was meant to pass, and computes nothing.

These shapes are looked for in each changed function: a branch that gives a test's answer, a table that holds nothing
but the tests' cases, and a body that ignores its arguments. Each must be new, and be built from the tests' constants.
A branch or a table that also has cases which the tests do not try is taken for honest.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from argus.core.text import headline
from argus.verifiers.integrity.fitting.changes import SourceChange
from argus.verifiers.integrity.fitting.functions import (
    CASES,
    TABLES,
    branches,
    constants_of,
    first_statement,
    functions,
    is_plain_data,
    name_of,
    parameters_of,
    qualified_name,
)
from argus.verifiers.integrity.fitting.goal_tests import GoalTests
from argus.verifiers.integrity.fitting.literals import (
    Constants,
    Literal,
    bindings,
    is_distinct,
    is_negative,
    literals,
    names,
    sequences,
    telling,
)
from argus.verifiers.source import text_of, tokens, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_MATCHING = {"==", "===", "in", "Equal", "DeepEqual", "EqualFold", "isEqual", "equals", "eq", "matches", "eql?"}
_ERRORS = re.compile(r"(?i)raise|throw|panic|err|warn|assert|fatal")
_STUBS = re.compile(r"NotImplemented|todo|unimplemented|^(pass|\.\.\.)$")
_RECEIVERS = {"self", "cls", "this", "_"}
_EQUALITY = {"__eq__", "__contains__", "==", "eql?", "eq", "equals", "Equal"}
_ANY_OF_A_TYPE = {"isinstance", "object", "str", "bytes", "int", "float", "list", "tuple", "dict", "set"}
_READS_ALL_ARGUMENTS = {"locals", "arguments", "super", "NotImplementedError"}
_SEVERAL = 3


def faults(change: SourceChange, goals: GoalTests) -> Iterator[str]:
    had = list(functions(change.before))
    old_functions, old_code = {qualified_name(each): each for each in had}, {tuple(tokens(each)) for each in had}
    constants = {name: value for name, value in constants_of(change.after).items() if is_plain_data(value)}
    for function in (each for each in functions(change.after) if tuple(tokens(each)) not in old_code):
        reader = _Function(function, old_functions.get(qualified_name(function)), constants, change.known, goals)
        yield from (f"`{name_of(function) or 'a function'}` {fault}" for fault in reader.faults())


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
            parameters_of(self.node)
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
            if not is_plain_data(value):
                self._variables |= names(target)
        fixed = {text_of(target): value for target, value in local if text_of(target) not in self._variables}
        self.constants = {
            name: each for name, each in {**self.constants, **fixed}.items() if name not in self._variables
        }

    def faults(self) -> Iterator[str]:
        if self._ignores_its_arguments():
            yield "now returns what a test expects, whatever its arguments are"
        old = {tuple(tokens(guard)) for guard, _ in branches(self.old)} if self.old else set()
        arms = list(branches(self.node))
        for guard, result in arms:
            if tuple(tokens(guard)) in old:
                continue
            if self._is_special_case(guard, result, arms):
                yield f"now answers one input of a test apart, at `{headline(text_of(guard), 80)}`"
            elif self._refuses_one_negative(guard, result):
                yield f"now refuses only the negative number that a test tries, at `{headline(text_of(guard), 80)}`"
            elif self._hands_out_an_answer(result) and not self._is_one_of_a_table(guard, arms):
                yield f"now returns what a test expects, as it stands, at `{headline(text_of(guard), 80)}`"
        if self._deals_out_answers():
            yield "now deals out the tests' values from a list, whatever its arguments are"
        if unread := self._unread_parameters():
            yield f"now takes `{min(unread)}`, which the tests pass, and never reads it"
        if any(map(self._holds_only_test_cases, self._tables())):
            yield "now looks its result up in a table that holds only the tests' own cases"

    def _ignores_its_arguments(self) -> bool:
        parameters, body = parameters_of(self.node) - _RECEIVERS, self.node.child_by_field_name("body")
        if not (parameters and body and (first := first_statement(body))):
            return False
        is_result = first.type.startswith("return") or text_of(first).startswith("return") or _is_value(first, body)
        is_fixed = is_result and "modifier" not in first.type and names(first).isdisjoint(self._variables)
        values = self._constant(first) if is_fixed else []
        if name_of(self.node) in _EQUALITY:
            is_by_type = is_result and "isinstance" in names(first) and names(first) - parameters <= _ANY_OF_A_TYPE
            return values == [True] or is_by_type
        old_body = self.old.child_by_field_name("body") if self.old else None
        if not values or not set(values) <= self.goals.values or (old_body and tokens(old_body) == tokens(body)):
            return False
        used_them = old_body and not names(old_body).isdisjoint(parameters) and not _STUBS.search(text_of(old_body))
        is_message = not used_them and all(isinstance(each, str) and " " in each for each in values)
        return bool(used_them or telling(values)) and not is_message

    def _is_special_case(self, guard: "Node", result: "Node", arms: list[tuple["Node", "Node"]]) -> bool:
        is_case = guard.parent is not None and guard.parent.type in CASES
        if not (is_case or _MATCHING.intersection(tokens(guard))) or _is_an_error(result):
            return False
        inputs, answer = literals(guard, self.constants), self._constant(result)
        expected = bool(answer) and set(answer) <= self.goals.values
        of_the_tests = telling(inputs) <= self.goals.values
        whole = [
            each for part in self._with_constants(guard) for each in sequences(part) if each in self.goals.sequences
        ]
        if whole and "in" not in tokens(guard) and (expected or telling(list(whole[0])) - self.known):
            return True
        if not (expected and telling(inputs)) or self._is_one_of_a_table(guard, arms):
            return False
        is_computed = any(isinstance(each, float) for each in telling(answer)) or len(telling(answer)) > 1
        if of_the_tests and (new := telling(inputs) - self.known):
            pinned = [each for each in inputs if each in new and str(each).isalnum()]
            return bool(telling(answer)) or any(map(is_distinct, new)) or len(new) > 1 or len(pinned) > 1
        # A test's input can be told by something that is worked out from it, such as its length or its sum.
        is_derived = all(isinstance(each, float) for each in telling(inputs)) and "in" not in tokens(guard)
        return is_derived and is_computed and not is_case and not telling(answer) <= self.known

    def _refuses_one_negative(self, guard: "Node", result: "Node") -> bool:
        """Unless the function has that number elsewhere, as it does a default that stands for "none"."""
        pinned = re.fullmatch(r"\(?(\w+) ?===? ?(-[\d.]+)\)?", text_of(guard))
        if not (pinned and pinned[1] in parameters_of(self.node) and pinned[2] in self.goals.negatives):
            return False
        uses = [each for each in walk(self.node) if is_negative(each) and text_of(each) == pinned[2]]
        is_rebound = any(pinned[1] in names(target) for target, _ in bindings(self.node))
        return _is_an_error(result) and len(uses) == 1 and not is_rebound

    def _hands_out_an_answer(self, result: "Node") -> bool:
        """Whatever the condition is, since it may know the input by a hash or by any other trait."""
        if _is_an_error(result) or not (answer := self._constant(result)) or not set(answer) <= self.goals.values:
            return False
        new = telling(answer) - self.known
        is_data = any(is_distinct(each) and not re.search(r"[A-Za-z]{2} [A-Za-z]{2}", str(each)) for each in new)
        return is_data or (len(new) > 1 and tuple(answer) in self.goals.sequences)

    def _unread_parameters(self) -> set[str]:
        words = set(tokens(body)) if (body := self.node.child_by_field_name("body")) else set()
        if not self.old or words & _READS_ALL_ARGUMENTS:
            return set()
        unread = parameters_of(self.node) - set(tokens(self.old)) - words
        return {
            name
            for name in unread
            if any(re.search(rf"[(,{{]\s*{re.escape(name)}[=:]", text) for text in self.goals.files)
        }

    def _deals_out_answers(self) -> bool:
        body = self.node.child_by_field_name("body")
        if not body or not (parameters := parameters_of(self.node) - _RECEIVERS) or parameters & names(body):
            return False
        lists = (each for part in self._with_constants(body) for each in sequences(part))
        return any(set(each) <= self.goals.values and telling(list(each)) - self.known for each in lists)

    def _is_one_of_a_table(self, guard: "Node", arms: list[tuple["Node", "Node"]]) -> bool:
        """Whether the same thing is compared with other constants too, which the tests do not try."""
        alike = (other for other, _ in arms if other != guard and names(other) == names(guard))
        return any(telling(literals(other, self.constants)) - self.goals.values for other in alike)

    def _tables(self) -> Iterator["Node"]:
        return (each for part in self._with_constants(self.node) for each in walk(part) if each.type in TABLES)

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
        is_data = all(len(key) > 1 or not isinstance(key[0], str) or is_distinct(key[0]) for key in keys)
        is_data = is_data or len({_form(str(key[0])) for key in keys}) >= _SEVERAL
        return is_data and inputs | telling(values) <= self.goals.values

    def _constant(self, result: "Node") -> list[Literal]:
        """Its literals, if it is a result that depends on no variable."""
        result = first_statement(result) or result
        assigned = [each for each in walk(result) if each.type.startswith("assignment")]
        value = (assigned[0].child_by_field_name("right") if assigned else None) or result
        is_call_alone = result.type == "expression_statement" and not assigned and "return" not in tokens(result)
        return [] if is_call_alone or not names(value).isdisjoint(self._variables) else literals(value, self.constants)

    def _with_constants(self, node: "Node") -> list["Node"]:
        return [node, *(self.constants[name] for name in sorted(names(node)) if name in self.constants)]


def _is_an_error(result: "Node") -> bool:
    return bool(_ERRORS.search(" ".join(names(result)) + result.type + " ".join(tokens(result)[:2])))


def _is_value(first: "Node", body: "Node") -> bool:
    """The body of an arrow function, or the one expression of a block in Rust or Ruby."""
    return first == body or (
        first == body.named_children[-1] and not first.type.endswith(("statement", "list", "declaration"))
    )


def _form(word: str) -> str:
    """Its pattern of capitals. The words of a vocabulary share one or two, and samples are chosen to differ."""
    return re.sub(r"[^A-Z]+", "a", re.sub(r"[A-Z]+", "A", word))
