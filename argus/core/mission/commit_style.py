"""Writing a commit's subject as the repository's own commits are written."""

import re
from collections.abc import Callable, Sequence

from argus.core.markdown import without_closing_keywords
from argus.core.text import headline

_LONGEST_SUBJECT = 72
_FEWEST_EXAMPLES = 3
_TYPED = re.compile(r"(feat|fix|docs|tests?|refactor|perf|build|ci|chore|style|revert)(\([^)]*\))?!?: ", re.IGNORECASE)
_TYPE_BY_WORD = {
    "fix": r"fix|mend|repair|correct|handle|prevent|stop|resolve",
    "docs": r"document|docs|readme",
    "test": r"test|tests|cover",
    "refactor": r"refactor|rename|move|extract|split|simplify",
    "perf": r"speed|optimi[sz]e",
    "feat": r"add|implement|support|allow|introduce|let",
}


def styled(subject: str, examples: Sequence[str]) -> str:
    """Follows what most examples do about a Conventional Commits type, the first letter and a full stop."""
    subject = without_closing_keywords(headline(subject, 300))
    if len(examples) < _FEWEST_EXAMPLES:
        return _shortened(subject)

    def usual(holds: Callable[[str], object]) -> bool:
        return 2 * sum(bool(holds(each)) for each in examples) > len(examples)

    prefix, words = _split(subject)
    if usual(_TYPED.match) and not prefix:
        prefix = f"{_type_of(words)}: "
    if re.match(r"[A-Za-z][a-z]*( |$)", words):  # a name such as `parse_url` or `HTTP` keeps its case
        if usual(lambda each: _split(each)[1][:1].islower()):
            words = words[0].lower() + words[1:]
        elif usual(lambda each: _split(each)[1][:1].isupper()):
            words = words[0].upper() + words[1:]
    return _shortened(prefix + words.removesuffix(".") + "." * usual(lambda each: each.endswith(".")))


def _split(subject: str) -> tuple[str, str]:
    found = _TYPED.match(subject)
    return (found[0], subject[found.end() :]) if found else ("", subject)


def _type_of(words: str) -> str:
    """A type of `feat` or `fix` can set off a release, so it is given only on the subject's own word."""
    return next((name for name, verbs in _TYPE_BY_WORD.items() if re.match(rf"(?i)({verbs})\b", words)), "chore")


def _shortened(subject: str) -> str:
    if len(subject) <= _LONGEST_SUBJECT:
        return subject
    return (subject[:_LONGEST_SUBJECT].rpartition(" ")[0] or subject[: _LONGEST_SUBJECT - 1]).rstrip(",;:") + "…"
