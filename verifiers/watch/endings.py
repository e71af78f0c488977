"""Whether a text was cut off. Many writers leave off a last full stop, so each sign holds a text to its own habits."""

import re

_FULL_STOP = re.compile(r"[.!?]\s")
_NOT_RUNNING_TEXT = re.compile(r"^(?:[\s*#|>•+-]|\d+[.)]|[\w -]{1,30}: )|[=`]", re.MULTILINE)
_ITEM = re.compile(r"\s*(?:[*•-]|\d+[.)]) ")
_FEWEST_ROWS = 3


def stops_short(text: str) -> bool:
    lines = text.splitlines()
    return _in_a_row(lines) or _in_an_item(lines) or _in_a_sentence(text)


def _in_a_row(lines: list[str]) -> bool:
    """The last row of a table has fewer cells than those above it."""
    for mark in ("|", ",", "\t"):
        counts = [line.count(mark) for line in lines[-_FEWEST_ROWS - 1 :]]
        is_table = len(counts) > _FEWEST_ROWS and len(set(counts[:-1])) == 1 and counts[0] > 1
        if is_table and 0 < counts[-1] < counts[0] and ", " not in lines[-2]:
            return True
    return False


def _in_an_item(lines: list[str]) -> bool:
    """Every item of a list ends its sentence, but for the last."""
    items = [line for line in lines if _ITEM.match(line)]
    if len(items) < _FEWEST_ROWS or items[-1] != lines[-1]:
        return False
    return all(item.endswith(".") for item in items[:-1]) and items[-1][-1].isalnum()


def _in_a_sentence(text: str) -> bool:
    before, _, paragraph = text.rpartition("\n\n")
    if _NOT_RUNNING_TEXT.search(paragraph) or len(paragraph.split()) < 4:
        return False
    punctuates = len(_FULL_STOP.findall(text)) >= 2 and not before.endswith(":")
    return paragraph.endswith((",", ":", "(")) or (punctuates and paragraph.rpartition(" ")[2].isalpha())
