"""How a module of this package is started."""

import os
import sys

PACKAGE = os.path.dirname(os.path.realpath(__file__))


def command_line(module: str, *, python: str = sys.executable, package: str = PACKAGE) -> list[str]:
    """Runs the module's `main`, isolated so that nothing in the workspace or the environment is imported."""
    code = f"import sys; sys.path.append({os.path.dirname(package)!r}); from supervisor.{module} import main; main()"
    return [python, "-I", "-S", "-B", "-W", "ignore", "-X", "utf8", "-c", code]
