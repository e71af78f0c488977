import pytest

from argus import InputError
from argus.chat import attachments
from argus.store import images
from argus.store.content import Store


@pytest.mark.parametrize(
    ("prompt", "names"),
    [
        ("Why is @a.png blank?", ["a.png"]),
        ("See {folder}/a.png.", ["a.png"]),
        ("See '{folder}/my shot.JPG' and {folder}/my\\ shot.JPG", ["my shot.JPG"] * 2),
        ("Rename a.png, and mail me@a.png", []),
        ("Make @missing.png", []),
    ],
)
def test_an_image_is_attached_if_it_is_pointed_at(tmp_path, prompt, names):
    for name in ("a.png", "my shot.JPG"):
        (tmp_path / name).touch()
    assert [each.name for each in attachments.mentioned(prompt.format(folder=tmp_path), tmp_path)] == names


@pytest.mark.parametrize(
    ("content", "problem"),
    [(b"<svg/>", "is not a PNG"), (b"GIF89a" + bytes(images.LARGEST_BYTES), "over 3.75 MB"), (None, "no image")],
    ids=["kind", "size", "missing"],
)
def test_what_no_provider_would_take_is_refused_by_name(tmp_path, content, problem):
    if content:
        (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(InputError, match=problem):
        attachments.kept(Store(tmp_path / "store"), [tmp_path / "a.png"])
