"""Markdown that a model or a user wrote. Raw HTML stays text, nothing is loaded, and a link leads only to the web."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from argus.core.markdown import ZERO_WIDTH_SPACE
from argus.core.text import clip, printable
from argus.dashboard.wording import visible

_LONGEST_PASSAGE = 50_000


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802 - the library's name
        return url.startswith(("https://", "http://"))


def _parser(*, breaks: bool) -> MarkdownIt:
    # A reference's definition is not shown, so with them a model could write what its reader never sees.
    options = {"html": False, "breaks": breaks}
    return _Parser("commonmark", options).enable(["table", "strikethrough"]).disable(["image", "reference"])


_DOCUMENT, _PASSAGE = _parser(breaks=False), _parser(breaks=True)


def document(report: str) -> Markup:
    """A report, less its title, which the page has. The marks that keep a forge from seeing a mention are dropped."""
    return _rendered(re.sub(f"(?<=[@#]){ZERO_WIDTH_SPACE}", "", report.partition("\n")[2]), is_document=True)


def passage(text: str) -> Markup:
    return _rendered(printable(clip(text, _LONGEST_PASSAGE)), is_document=False)


def code_spans(message: str) -> Markup:
    """For Argus's own messages, in which only backquotes are markup."""
    parts = re.split(r"`([^`\n]+)`", visible(message))
    return Markup().join(Markup("<code>%s</code>") % part if at % 2 else part for at, part in enumerate(parts))


def _rendered(text: str, *, is_document: bool) -> Markup:
    """Only a document's own headings are in the page's outline. Any other is merely bold."""
    parser = _DOCUMENT if is_document else _PASSAGE
    tokens = parser.parse(text)
    for token in tokens:
        if token.type.startswith("heading_") and (token.level or not is_document):
            token.tag, token.attrs = "p", {"class": "lead"} if token.nesting > 0 else {}
        elif style := token.attrs.pop("style", None):  # a column's alignment; the policy allows no inline style
            token.attrs["class"] = str(style).removeprefix("text-align:")
        elif token.children:
            token.children = list(_with_plain_links(token.children))
    # Last, since an entity such as `&#x202e;` becomes its character only here.
    return Markup(visible(parser.renderer.render(tokens, parser.options, {})))


def _with_plain_links(tokens: list[Token]) -> Iterator[Token]:
    """Each says where it leads, and one with no words shows its address."""
    for token, following in zip_longest(tokens, tokens[1:]):
        yield token
        if token.type == "link_open":
            token.attrs |= {"title": token.attrs["href"], "rel": "noreferrer", "target": "_blank"}
            if following.type == "link_close":
                yield Token("text", "", 0, content=str(token.attrs["href"]))
