"""A stranger's Markdown as its page shows it. What the page hides, the maintainer who chose the issue has not read."""

import re


def as_shown(markdown: str) -> str:
    from bs4 import BeautifulSoup
    from bs4.element import PreformattedString
    from markdown_it import MarkdownIt
    from markdownify import MarkdownConverter

    html = MarkdownIt("commonmark", {"breaks": True}).enable("table").render(markdown)
    page = BeautifulSoup(re.sub(r"(?s)<!--(?!.*-->).*", "", html), "html.parser")  # an open comment runs to the end
    for unseen in [*page.find_all(string=lambda text: isinstance(text, PreformattedString)), *page("template")]:
        unseen.extract()
    for tag in page.find_all():
        tag.attrs = {name: value for name, value in tag.attrs.items() if name in ("href", "src")}
    converter = MarkdownConverter(heading_style="atx", bullets="-", escape_asterisks=False, escape_underscores=False)
    try:
        return converter.convert_soup(page).strip()
    except RecursionError:
        return page.get_text("\n", strip=True)
