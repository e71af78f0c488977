"""The outline of a JavaScript or TypeScript file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from argus.verifiers.integrity.outlines import syntax
from argus.verifiers.integrity.outlines.parts import NEVER, Outline, Part
from argus.verifiers.integrity.outlines.syntax import SyntaxPart, children, code_of, descendants, field
from argus.verifiers.source import parse, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

# A project may wrap these in names of its own, such as `describeOnLinux` and `testOrSkip`.
_SUITE = re.compile(r"(?:[xf]?describe(?:[A-Z]\w*)?|suite|context|test \. describe)(?: |$)")
_TEST = re.compile(
    r"""(?:[xf]?it|x?test|(?:t|tap) \. test|require \( "node:test" \))(?: (?!\. (?:before|after|extend|use))|$)"""
)
_WRAPPED_TEST = re.compile(r"(?:it|test)[A-Z]\w*|\w+Test")
_SKIPS = re.compile(
    r"\b(?:it|test|describe|suite|context|t|ctx|this)(?: \. \w+)* \. (?:skip|skipIf|runIf|only|todo|failing|fails)\b"
    r"|\b[xf](?:it|test|describe)\b"
)
_SKIPPING_OPTIONS = re.compile(r"\b(?:skip|todo|only) :(?! false)")
_ASSERTS = re.compile(r"(?:assert|expect|should)\w*\b|t\.(?!test\b|plan\b)|(?:deep|strict|not)\w*Equal$")
_REQUIRE = re.compile(r'require \( "[^"]*" \)(?: \. \w+)*')
_PLACEHOLDER = re.compile(r"%[a-z#]|\$\{.*?\}|\$[\w.]+")
_FUNCTIONS = {"arrow_function", "function_expression"}
_NAMES = {"identifier", "shorthand_property_identifier_pattern"}


@dataclass(frozen=True)
class _Scope:
    names: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    skips: int = 0


def outline_of(path: str, text: str) -> Outline:
    if re.search(r"tsx?$", path):
        root = parse(text, "typescript", "language_tsx" if path.endswith("x") else "language_typescript")
    else:
        root = parse(text, "javascript")
    outline = Outline()
    _read(outline, root, _Scope())
    return outline


def _read(outline: Outline, block: "Node", scope: _Scope) -> None:
    for node in children(block):
        if _declares(call := _call_in(node)):
            _declaration(outline, node, call, scope)
        elif body := _body_with_tests(node):
            head = code_of(node).replace(code_of(body), "")
            outline.support.append(Part(name="", scope=scope.names, text=head, code=head))
            _read(outline, body, scope)
        elif node.type == "import_statement":
            _import(outline, node, node, field(node, "source")[1:-1])
        elif node.type in ("lexical_declaration", "variable_declaration"):
            for declarator in children(node):
                _variable(outline, node, declarator, scope)
        elif code_of(node) not in ("", '"use strict"'):
            name = field(node.child_by_field_name("declaration") or node, "name")
            acts = node.type in ("expression_statement", "if_statement", "try_statement")
            outline.support.append(_support(name, node, node, scope, acts=acts))


def _call_in(node: "Node") -> "Node":
    while node.type in ("expression_statement", "await_expression") and children(node):
        node = children(node)[0]
    return node


def _callee(call: "Node") -> str:
    function = call.child_by_field_name("function")
    return code_of(function) if function and call.type == "call_expression" else ""


def _declares(call: "Node") -> bool:
    callee, arguments = _callee(call), children(call.child_by_field_name("arguments"))
    if _TEST.match(callee) or _SUITE.match(callee):
        return bool(arguments)
    return bool(_WRAPPED_TEST.fullmatch(callee) and arguments[1:]) and arguments[-1].type in _FUNCTIONS


def _body_with_tests(node: "Node") -> "Node | None":
    """Of a loop, a condition or a callback that declares tests."""
    if node.type not in ("expression_statement", "for_statement", "for_in_statement", "if_statement"):
        return None
    blocks = (each for each in descendants(node) if each.type == "statement_block")
    return next((block for block in blocks if any(_declares(_call_in(each)) for each in children(block))), None)


def _declaration(outline: Outline, node: "Node", call: "Node", scope: _Scope) -> None:
    function, arguments = children(call)[0], children(call.child_by_field_name("arguments"))
    label, rest = (None, arguments) if arguments[0].type in _FUNCTIONS else (arguments[0], arguments[1:])
    is_literal = label is not None and label.type in ("string", "template_string")
    title = re.sub(r"""\\(['"`])""", r"\1", text_of(label)[1:-1]) if is_literal else text_of(label) or "(no name)"
    pattern = ".*".join(map(re.escape, _PLACEHOLDER.split(title))) if is_literal else ".*"
    skips = scope.skips + syntax.count(_SKIPPING_OPTIONS, code_of(*(each for each in rest if each.type == "object")))
    inner = _Scope((*scope.names, title), (*scope.patterns, pattern), skips + syntax.count(_SKIPS, code_of(function)))
    bodies = [body for each in rest if each.type in _FUNCTIONS and (body := each.child_by_field_name("body"))]
    if _SUITE.match(code_of(function)) and bodies and bodies[0].type == "statement_block":
        if function.type == "call_expression":  # The table of `describe.each`.
            outline.support.append(_support("", function, function, inner, acts=False))
        _read(outline, bodies[0], inner)
        return
    patterns = (rf"::{' > '.join(inner.patterns)}(?: > .*)?$", rf"(?:::| > ){pattern}$")
    outline.tests.append(
        SyntaxPart(
            name=" > ".join(inner.names),
            scope=scope.names,
            title=title,
            text=syntax.written(node),
            code=code_of(function, *rest),
            nodes=[function, *rest],
            assertions=tuple(each for argument in rest for each in _assertions(argument)),
            skips=inner.skips + syntax.count(_SKIPS, code_of(*rest)),
            # A title that is computed could be any test's.
            patterns=(NEVER, NEVER, *patterns) if ".*" in pattern else patterns,
        )
    )


def _variable(outline: Outline, node: "Node", declarator: "Node", scope: _Scope) -> None:
    target, value = declarator.child_by_field_name("name"), declarator.child_by_field_name("value")
    if target and value and _REQUIRE.fullmatch(code := code_of(value)):
        _import(outline, node, target, syntax.STRING.findall(code)[0][1:-1], code.partition(")")[2])
    else:
        outline.support.append(_support(field(declarator, "name"), node, declarator, scope, acts=False))


def _import(outline: Outline, node: "Node", names: "Node", source: str, member: str = "") -> None:
    # How far up a relative path climbs changes with every move of the file, and `./a` is `./a.js`.
    module = re.sub(r"^(?:node:|(?:\.\.?/)+)|\.[cm]?[jt]sx?$", "", source) + member
    imported = [text_of(each) for each in (names, *descendants(names)) if each.type in _NAMES]
    for name in imported or [module]:
        outline.add_import(name, module, text_of(node))


def _support(name: str, statement: "Node", node: "Node", scope: _Scope, *, acts: bool) -> Part:
    return SyntaxPart(
        name=" > ".join((*scope.names, name)) if name else "",
        scope=scope.names,
        text=syntax.written(statement),
        code=code_of(node),
        nodes=[node],
        skips=syntax.count(_SKIPS, code_of(node)),
        acts_on_tests=acts,
    )


def _assertions(node: "Node") -> Iterator[str]:
    if node.type == "call_expression" and _ASSERTS.match(field(node, "function")):
        yield code_of(node)
    else:
        for child in children(node):
            yield from _assertions(child)
