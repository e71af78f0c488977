import pytest

from argus.forges.pages import as_shown


@pytest.mark.parametrize(
    "hidden",
    [
        "<!-- HIDDEN -->",
        "<!-- HIDDEN",
        r"\`<!-- HIDDEN -->\`",
        "a ```\n\n<!-- HIDDEN -->\n\nb ```",
        '[x]: https://example.com "HIDDEN"',
        "[//]: # (HIDDEN)",
        '[a link](https://example.com "HIDDEN") ![HIDDEN](https://example.com/a.png)',
        "<?x HIDDEN ?>",
        pytest.param("<div>" * 2_000 + "<!-- HIDDEN -->", id="deep"),
        '<div title="HIDDEN">a</div>',
        "```text HIDDEN\na\n```",
        "> a <!--\n> HIDDEN --> b",
    ],
)
def test_what_a_page_hides_is_left_out(hidden):
    shown = as_shown(f"Seen.\n\n{hidden}")
    assert (shown.startswith("Seen."), "HIDDEN" in shown) == (True, False)


def test_what_a_page_shows_is_kept():
    body = "## Steps\n\nText like <!-- breaks `a_b<T>`.\n\n```\n<!-- code -->\n  x * 2\n```\n\n- [One](https://example.com)"
    assert as_shown(body) == body
