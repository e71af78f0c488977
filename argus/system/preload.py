"""Reading all of Argus's source at once, so that an install cannot change a running worker.

Most modules are imported at start. Those that bring in a slow SDK are imported on first use, and by then the files
may be another release's.
"""

import sys
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from argus.system.release import PACKAGE, source_files


class _Loader(SourceFileLoader):
    def __init__(self, name: str, file: Path) -> None:
        super().__init__(name, str(file))
        self._source = file.read_bytes()

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)


class _Finder(MetaPathFinder):
    def __init__(self, package: Path) -> None:
        files = (file for file in source_files(package) if file.suffix == ".py")
        names = {".".join(file.relative_to(package.parent).with_suffix("").parts): file for file in files}
        modules = {name.removesuffix(".__init__"): file for name, file in names.items()}
        self._loaders = {name: _Loader(name, file) for name, file in modules.items()}

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        loader = self._loaders.get(name)
        return spec_from_file_location(name, loader.path, loader=loader) if loader else None


def preload(package: Path = PACKAGE) -> None:
    """From now on, the package's modules are imported as they are at this moment."""
    sys.meta_path.insert(0, _Finder(package))
