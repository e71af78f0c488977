"""Makes a virtualenv that also has the packages and commands of the Python that runs this. For Python 3.8 onwards.

It runs in the sandbox, as `python - FOLDER`. `--system-site-packages` would not do: it skips an activated
virtualenv, and an inherited `pytest` would not see what is installed here.
"""

import glob
import os
import shlex
import shutil
import site
import sys
import sysconfig
import venv
from importlib.metadata import distributions


def main(folder: str) -> None:
    venv.create(folder, symlinks=True)
    inherited = [*([site.getusersitepackages()] if site.ENABLE_USER_SITE else []), *site.getsitepackages()]
    # The project's own source comes before any installed copy of it, even if its install fails.
    lines = [os.path.abspath("src")] if os.path.isdir("src") and not os.path.exists("src/__init__.py") else []
    # pip finds what to hide from a build by reading these lines again with `known_paths` empty.
    lines += [f"import site; site.addsitedir({each!r}, locals().get('known_paths'))" for each in inherited]
    [packages] = glob.glob(os.path.join(glob.escape(folder), "lib", "*", "site-packages"))
    with open(os.path.join(packages, "zz-inherited.pth"), "w", encoding="utf-8") as file:
        file.write("\n".join([*lines, ""]))
    programs = os.pathsep.join([os.path.join(site.getuserbase(), "bin"), sysconfig.get_path("scripts")])
    points = (point for each in distributions(path=inherited) for point in each.entry_points)
    for name in {point.name for point in points if point.group == "console_scripts"}:
        program, launcher = shutil.which(name, path=programs), os.path.join(folder, "bin", name)
        if program and not os.path.lexists(launcher):
            with open(launcher, "w", encoding="utf-8") as file:
                file.write(f'#!/bin/sh\nexec "${{0%/*}}/python" {shlex.quote(program)} "$@"\n')
            os.chmod(launcher, 0o755)


if __name__ == "__main__":
    main(sys.argv[1])
