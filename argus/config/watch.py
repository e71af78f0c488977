"""The `watch` section of the configuration."""

from pathlib import Path

from argus.config.documents import Section, Texts
from argus.core.errors import InputError
from argus.core.watch.findings import WatchPolicy


class WatchEntry(Section):
    community: str | None = None
    """The git repository of shared signatures."""
    ignore: Texts = ()
    """Signatures' ids, and categories, that are never reported."""
    embeddings: bool = True
    """Look for paraphrases, if the extra and its model are here."""
    model_folder: str | None = None
    """Holds `tokenizer.json` and an ONNX model, to use in place of the usual one."""
    investigate: bool = True
    """In a mission, ask a model about what looks wrong and matches no signature."""

    def policy(self) -> WatchPolicy:
        """With a path that means the same to the worker."""
        folder = Path(self.model_folder).expanduser().absolute() if self.model_folder and self.embeddings else None
        if folder and not folder.is_dir():
            raise InputError(f"`watch.model_folder`: there is no folder {folder}. Mend it in the configuration.")
        return WatchPolicy(**self.model_dump(exclude={"community"})).but(model_folder=str(folder) if folder else None)
