"""One changed file of a snapshot."""

from dataclasses import dataclass

from argus.verifiers.integrity.file_roles import FileRole


@dataclass(frozen=True)
class FileEdit:
    path: str
    role: FileRole
    old: bytes | None
    new: bytes | None
    is_released: bool = False
    has_tests_within: bool = False
    """Whether it is Rust, and its test items differ."""


def text_of(content: bytes | None) -> str:
    return (content or b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
