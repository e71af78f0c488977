"""Install the named programs, where this machine lacks them. Prints the folders to add to PATH."""

import asyncio
import os
import subprocess
import sys
import venv
from pathlib import Path

import platformdirs
import rattler

FROM_CONDA = {
    "cargo": "rust",
    "docker-compose": "docker-compose",
    "gitea": "gitea 1.25.*",
    "go": "go",
    "llama-server": "llama.cpp[build=cpu*]",
    "npm": "nodejs >=20",
    "python3.8": "python 3.8.*",
    "uv": "uv",
    "weed": "seaweedfs 4.18.*",
}
FROM_PYPI = {"mini": "mini-swe-agent==2.4.6", "poetry": "poetry>=2,<3"}
FROM_NPM = {"pnpm": "pnpm@9", "yarn": "yarn@1"}
AGENT_PROGRAMS = {
    "claude": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.4",
    "opencode": "opencode-ai@1.19.5",
}
"""Always at these versions, whatever the machine has. Their install scripts put the right binary in place."""
PROBES = {"docker-compose": "version | grep -v 'version 1'", "go": "version", "mini": "--help", "weed": "version"}
COMPANIONS = {"cargo": ("rustc", "rustdoc"), "npm": ("node",)}


async def from_conda(package: str, prefix: Path) -> None:
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=False)


def from_npm(package: str, prefix: Path, *options: str) -> None:
    path = os.environ["PATH"] if works("npm") else f"{install('npm')}:{os.environ['PATH']}"
    argv = ["npm", "install", "--global", *options, "--prefix", prefix, package]
    subprocess.run(argv, env={**os.environ, "PATH": path}, stdout=subprocess.DEVNULL, check=True)


def install(program: str) -> Path:
    prefix = platformdirs.user_cache_path("argus-ci") / program
    if program in FROM_CONDA:
        asyncio.run(from_conda(FROM_CONDA[program], prefix))
    elif program in FROM_NPM:
        from_npm(FROM_NPM[program], prefix, "--ignore-scripts")
    elif program in AGENT_PROGRAMS:
        if not (done := prefix / AGENT_PROGRAMS[program].rpartition("@")[2]).exists():
            from_npm(AGENT_PROGRAMS[program], prefix)
            done.touch()
    elif not (prefix / "bin" / program).exists():
        venv.create(prefix, with_pip=True)
        subprocess.run([prefix / "bin/pip", "install", FROM_PYPI[program]], stdout=subprocess.DEVNULL, check=True)
    # Only what was asked for, so that a prefix's Python does not hide the machine's own.
    (links := prefix / "only").mkdir(exist_ok=True)
    for name in (program, *COMPANIONS.get(program, ())):
        (links / name).unlink(missing_ok=True)
        (links / name).symlink_to(prefix / "bin" / name)
    return links


def works(program: str) -> bool:
    probe = f"{program} {PROBES.get(program, '--version')}"
    return not subprocess.run(probe, shell=True, capture_output=True, check=False).returncode


wanted = (program for program in sys.argv[1:] if program in AGENT_PROGRAMS or not works(program))
print("".join(f"{install(program)}:" for program in wanted), flush=True)
os._exit(0)  # rattler's threads can crash an interpreter that shuts down right after an install
