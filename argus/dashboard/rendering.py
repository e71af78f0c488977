"""The templates' environment. Whatever a template prints is escaped, and its invisible characters are spelled out."""

import secrets
import shlex

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from argus.core.text import clip, count, first_paragraph, headline, printable
from argus.core.units import format_seconds
from argus.dashboard import fields, graph, highlighting, markdown, plots, wording

STATIC = f"/static/{secrets.token_hex(4)}"
"""New at each start, so that a browser can keep the styles and scripts, and never has an older release's."""


def _visible(value: object) -> object:
    return wording.visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@pass_context
def _link(context: Context, **changes: object) -> str:
    """This page with some parameters changed. Any change but that of the page starts again from the first."""
    url = context["url"].remove_query_params(["page", *changes])
    url = url.include_query_params(**{name: value for name, value in changes.items() if value not in ("", None)})
    return f"{url.path}?{url.query}".removesuffix("?")


_TEMPLATES = Environment(
    loader=PackageLoader("argus.dashboard"),
    autoescape=True,
    finalize=_visible,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals |= {"link": _link, "lay_out": graph.lay_out, "columns": plots.columns, "share": plots.share}
_TEMPLATES.globals |= {"static": STATIC, "labels": fields.LABELS}
_TEMPLATES.globals |= {"greeting": wording.greeting, "reply_label": wording.reply_label}
_TEMPLATES.tests["web_address"] = lambda url: str(url).startswith(("https://", "http://"))
_TEMPLATES.filters |= {
    "ago": wording.ago,
    "among": lambda counts, names: sum(counts.get(name, 0) for name in names),
    "clip": clip,
    "clock": wording.clock,
    "counted": count,
    "document": markdown.document,
    "dollars": wording.dollars,
    "duration": format_seconds,
    "gist": first_paragraph,
    "headline": headline,
    "highlighted": highlighting.highlighted,
    "label": wording.label,
    "landing": wording.landing,
    "markdown": markdown.passage,
    "marked": highlighting.marked,
    "printable": printable,
    "reworded": fields.reworded,
    "shell": shlex.join,
    "short": wording.short,
    "spans": markdown.code_spans,
    "spend": wording.spend,
    "standing": wording.standing,
    "text": wording.as_text,
    "tokens": wording.tokens,
    "tone": wording.tone,
}


def compile_templates() -> None:
    """Ahead of time, since that takes many times as long as to render one."""
    for name in _TEMPLATES.list_templates(["html"]):
        _TEMPLATES.get_template(name)


def render(template: str, code: int = 200, /, **content: object) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(f"{template}.html").render(content), code)
