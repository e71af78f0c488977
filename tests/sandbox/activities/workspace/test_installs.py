"""A workspace has the dependencies that its own tree declares. The package managers are real."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from argus.activities.workspace import SetupFailed, Workspaces
from argus.core.workspace import TOOLCHAIN_VARIABLES, Workspace
from argus.projects import registries
from support import need
from support.engine import WITH_PYTHON
from support.registry import Registry

pytestmark = pytest.mark.anyio
slow = pytest.mark.slow

APP = {
    "pyproject.toml": """
[build-system]
requires = ["builder"]
build-backend = "builder"

[project]
name = "app"
version = "1.0"
requires-python = ">=3.11"
dependencies = ["shout==1.0.0"]
scripts = {app = "app:main"}
""",
    "src/app/__init__.py": "import shout\n\n\ndef main():\n    print('first', dir(shout)[-1])\n",
}
NODE = {"package.json": json.dumps({"name": "app", "version": "1.0.0", "dependencies": {"shout": "1.0.0"}})}


@pytest.fixture
def registry(tmp_path):
    yield (served := Registry(tmp_path / "registry"))
    served.close()


class User:
    """Someone whose tools are set to use the registry."""

    def __init__(self, sandbox, registry):
        self.sandbox, home = sandbox, sandbox.user_home
        self.env = {name: os.environ[name] for name in TOOLCHAIN_VARIABLES if name in os.environ}
        for name in ("CARGO_HOME", "GOPATH", "GOMODCACHE", "XDG_CONFIG_HOME", "VIRTUAL_ENV"):
            self.env.pop(name, None)
        if (rustup := Path.home() / ".rustup").is_dir():
            self.env.setdefault("RUSTUP_HOME", str(rustup))
        self.env |= {
            "HOME": str(home),
            "PATH": os.pathsep.join([os.path.join(sys.base_prefix, "bin"), os.environ["PATH"]]),
            "PIP_INDEX_URL": f"{registry.url}/simple",
            "UV_DEFAULT_INDEX": f"{registry.url}/simple",
            "GOPROXY": f"{registry.url}/go",
            "GOSUMDB": "off",
            "YARN_DISABLE_SELF_UPDATE_CHECK": "true",
        }
        (home / ".npmrc").write_text(f"registry={registry.url}/npm/\n")
        (home / ".cargo").mkdir()
        (home / ".cargo/config.toml").write_text(
            f'[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+{registry.url}/cargo/"\n'
        )

    def run(self, command, folder=""):
        subprocess.run(command, shell=True, cwd=self.sandbox.repo.path / folder, env=self.env, check=True)

    async def start(self, **sandbox_spec):
        found = registries.of_user(self.env)
        # No test may reach a public registry.
        found = found.but(hosts=tuple(host for host in found.hosts if host.startswith("127.")))
        toolchains = {name: value for name, value in self.env.items() if name in TOOLCHAIN_VARIABLES}
        usual = {"infers_setup": True, "registries": found, "path": self.env["PATH"], "toolchain_env": toolchains}
        await self.sandbox.start(**usual | sandbox_spec)


@pytest.fixture
def user(sandbox, registry):
    return User(sandbox, registry)


async def after(sandbox, command):
    """Make a change, and go on in a fresh workspace."""
    await sandbox.sh(command)
    await sandbox.reopen(tree := await sandbox.tree())
    return tree


async def installing(sandbox, command):
    await sandbox.sh(command)
    installed = await sandbox.workspaces.environments.install(await sandbox.tree(), command)
    assert not installed.failed, installed.report
    await sandbox.reopen(installed.tree)
    return installed


@slow
async def test_a_fresh_python_clone_runs_its_own_command_on_what_each_tree_declares(sandbox, user, registry):
    sandbox.repo.commit(APP)
    await user.start()
    assert await sandbox.sh("sed -i s/first/edited/ src/app/__init__.py; app") == "edited shout\n"
    await after(sandbox, "sed -i s/shout==1/shout==2/ pyproject.toml")
    assert await sandbox.sh("app") == "edited loud\n"
    registry.requests.clear()
    await after(sandbox, "printf '[tool.ruff]\\nline-length = 99\\n' >> pyproject.toml")
    assert (await sandbox.sh("app"), registry.requests) == ("edited loud\n", [])
    assert await sandbox.changed() == dict.fromkeys(APP, "modified")
    assert not (sandbox.repo.path / ".venv").exists()


@slow
async def test_the_users_virtualenv_serves_until_a_requirement_goes(sandbox, user, registry):
    sandbox.repo.commit(APP)
    user.run("python3 -m venv .venv && .venv/bin/pip install -qe .")
    registry.requests.clear()
    await user.start()
    assert (await sandbox.sh("app"), registry.requests) == ("first shout\n", [])
    await after(sandbox, "sed -i 's/\"shout==1.0.0\"//' pyproject.toml")
    assert b"No module named 'shout'" in (await sandbox.run("app")).output
    user.run(".venv/bin/app")


@slow
@pytest.mark.parametrize("installed", [True, False])
async def test_on_the_host_a_virtualenv_runs_the_copy_and_not_the_checkout(sandbox, user, installed):
    sandbox.repo.commit(APP)
    sandbox.kind = "host"
    if installed:
        user.run("python3 -m venv .venv && .venv/bin/pip install -qe .")
    await user.start()
    assert await sandbox.sh("sed -i s/first/edited/ src/app/__init__.py; app") == "edited shout\n"


async def test_an_inherited_command_sees_what_is_installed_for_the_project(sandbox, user):
    sandbox.repo.commit({"requirements.txt": "shout\n", "tests/test_shout.py": "import shout\n\ndef test_it(): ...\n"})
    path = os.pathsep.join([os.path.dirname(sys.executable), user.env["PATH"]])
    await user.start(path=path, variables={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert "1 passed" in await sandbox.sh("pytest -q tests/test_shout.py")


async def test_a_container_installs_what_each_tree_declares(docker_sandbox, registry):
    docker_sandbox.repo.commit(APP)
    env = {"HOME": str(docker_sandbox.user_home), "PIP_INDEX_URL": f"{registry.url}/simple"}
    found = registries.of_user(env, in_container=True).but(hosts=(registry.address,))
    await docker_sandbox.start(image=WITH_PYTHON, infers_setup=True, registries=found)
    assert await docker_sandbox.workspaces.environments.base_failures() == {}
    assert await docker_sandbox.sh("app") == "first shout\n"
    await installing(docker_sandbox, "sed -i s/shout==1/shout==2/ pyproject.toml")
    assert await docker_sandbox.sh("app") == "first loud\n"


async def test_a_broken_manifest_fails_the_checks_copy_and_still_opens_for_the_engineer(sandbox, user):
    sandbox.repo.commit({"requirements.txt": "shout==1.0.0\n"})
    await user.start()
    tree = await after(sandbox, "echo shout==9 > requirements.txt")
    await sandbox.sh("python -c 'from shout import shout'")
    with pytest.raises(SetupFailed, match="No matching distribution found for shout==9"):
        await sandbox.workspaces.open(Workspace(name="check"), tree, strict=True)
    installed = await sandbox.workspaces.environments.install(tree, "first")
    assert (installed.failed, installed.tree, "shout==9" in installed.report) == (True, tree, True)


async def test_a_setup_that_the_work_broke_still_opens_for_the_engineer(sandbox):
    sandbox.repo.commit({"requirements.txt": "good\n"})
    await sandbox.start(setup=("grep good requirements.txt && mkdir scratch && touch scratch/made",))
    tree = await after(sandbox, "echo bad > requirements.txt")
    await sandbox.sh("test -e scratch/made")
    with pytest.raises(SetupFailed, match="exited with code 1"):
        await sandbox.workspaces.open(Workspace(name="check"), tree, strict=True)


async def test_only_an_install_reaches_the_registry_and_with_no_login(sandbox, user, registry):
    sandbox.repo.commit({"requirements.txt": "shout\n"})
    user.env["PIP_INDEX_URL"] = f"http://me:hunter2@{registry.address}/simple"
    await user.start()
    assert "hunter2" not in await sandbox.sh("python -c 'import shout'; env") + sandbox.sandbox_spec.model_dump_json()
    assert registry.requests
    assert not any("Authorization" in headers for _, headers in registry.requests)
    registry.requests.clear()
    fetch = f"python -c 'import urllib.request as r; r.urlopen(\"{registry.url}/simple/\")'"
    assert ((await sandbox.run(fetch)).exit_code, registry.requests) == (1, [])


async def test_a_registry_that_only_the_tree_names_is_not_reached(sandbox, user, tmp_path):
    sandbox.repo.commit({"requirements.txt": ""})
    other = Registry(tmp_path / "other")
    await user.start(variables={"PIP_RETRIES": "0"})
    await sandbox.sh(f"printf -- '--index-url {other.url}/simple\\nshout\\n' > requirements.txt")
    installed = await sandbox.workspaces.environments.install(await sandbox.tree(), "first")
    other.close()
    assert (installed.failed, other.requests) == (True, [])


async def test_a_registry_is_reached_through_the_users_proxy_whose_login_stays_outside(sandbox, registry):
    mirror = registries.of_user({"HOME": str(sandbox.user_home), "PIP_INDEX_URL": "http://mirror.test/simple"})
    fetch = f"{sandbox.python} -c 'import urllib.request as r; r.urlopen(\"http://mirror.test/simple/\")'"
    sandbox.configure(setup=(f"mkdir scratch; env > scratch/env; {fetch}",), registries=mirror)
    proxies = {"HTTP_PROXY": f"http://me:hunter2@{registry.address}"}
    sandbox.workspaces = Workspaces(sandbox.folder, sandbox.sandbox_spec, {}, [sandbox.argus_home], lambda: proxies)
    sandbox.live = await sandbox.workspaces.open(Workspace(name="work"), (await sandbox.workspaces.capture()).tree)
    [(path, headers)] = registry.requests
    assert (path, headers["Proxy-Authorization"]) == ("http://mirror.test:80/simple/", "Basic bWU6aHVudGVyMg==")
    assert "hunter2" not in await sandbox.sh("cat scratch/env")


async def test_a_cache_can_be_written_and_the_users_stays_as_it_was(sandbox):
    sandbox.repo.commit({"Cargo.toml": "", "package.json": "{}"})
    for name in (".cargo/registry/old", ".cargo/credentials.toml", ".cache/node/corepack/tool", ".cache/pip/other"):
        (file := sandbox.user_home / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("content\n")
    await sandbox.start()
    assert await sandbox.sh("cat ~/.cache/node/corepack/tool ~/.cargo/credentials.toml") == "content\n"
    await sandbox.sh("echo new > ~/.cargo/registry/old; test ! -e ~/.cache/pip/other")
    await sandbox.reopen(sandbox.base.tree)
    assert await sandbox.sh("cat ~/.cargo/registry/old") == (sandbox.user_home / ".cargo/registry/old").read_text()


async def test_no_snapshot_can_bring_a_program_onto_the_path(sandbox):
    await sandbox.start()
    await sandbox.sh("echo '!.venv' >> .gitignore; mkdir -p .venv/bin; echo exit 0 > .venv/bin/pytest")
    assert await sandbox.changed() == {".gitignore": "modified"}


@slow
@pytest.mark.parametrize(
    ("tool", "lock"), [("npm", "package-lock.json"), ("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock")]
)
async def test_a_node_package_in_a_folder_is_upgraded_with_its_lock_file(sandbox, user, registry, tool, lock):
    need(tool)
    sandbox.repo.commit({"web/package.json": NODE["package.json"], ".gitignore": "node_modules\n"})
    user.run(f"{tool} install", "web")
    sandbox.repo.commit({})
    registry.requests.clear()
    await user.start()
    assert (await sandbox.sh("shout"), registry.requests) == ("shout 1.0.0\n", [])
    stale = await after(sandbox, """sed -i 's/"shout": "1/"shout": "2/' web/package.json""")
    assert await sandbox.sh("shout") == "shout 2.0.0\n"
    assert await sandbox.workspaces.environments.outdated_locks(stale) == (f"web/{lock}",)
    installed = await installing(sandbox, "true")
    assert await sandbox.changed() == {"web/package.json": "modified", f"web/{lock}": "modified"}
    assert (await sandbox.sh("shout"), await sandbox.workspaces.environments.outdated_locks(installed.tree)) == (
        "shout 2.0.0\n",
        (),
    )
    assert "1.0.0" in (sandbox.repo.path / "web/node_modules/shout/package.json").read_text()


@slow
async def test_packages_that_lag_behind_the_users_own_lock_file_are_not_used(sandbox, user):
    need("npm")
    sandbox.repo.commit(NODE | {".gitignore": "node_modules\n"})
    user.run("npm install && npm install --package-lock-only shout@2")
    await user.start()
    assert await sandbox.sh("shout") == "shout 2.0.0\n"


@slow
@pytest.mark.parametrize("synced", [True, False])
async def test_uv_rebuilds_the_project_offline_and_upgrades_on_request(sandbox, user, synced):
    need("uv")
    sandbox.repo.commit(APP)
    user.run("uv sync" if synced else "uv lock")
    sandbox.repo.commit({})
    await user.start()
    assert await sandbox.sh("touch pyproject.toml; uv run -q app") == "first shout\n"
    await installing(sandbox, "sed -i s/shout==1/shout==2/ pyproject.toml")
    assert await sandbox.sh("uv run -q --locked app") == "first loud\n"
    assert await sandbox.changed() == {"pyproject.toml": "modified", "uv.lock": "modified"}


@slow
async def test_uv_runs_the_users_virtualenv_if_it_cannot_build_the_project(sandbox, user, tmp_path):
    need("uv")
    sandbox.repo.commit(APP)
    user.run(f"uv sync --cache-dir {tmp_path}/elsewhere")
    await user.start(registries=registries.of_user(user.env).but(hosts=()))
    assert await sandbox.sh("sed -i s/first/edited/ src/app/__init__.py; uv run -q app") == "edited shout\n"


@slow
async def test_poetry_installs_a_fresh_clone_and_upgrades_on_request(sandbox, user, registry):
    need("poetry")
    manifest = f"""
[tool.poetry]
package-mode = false
dependencies = {{python = "^3.11", shout = "1.0.0"}}
source = [{{name = "own", url = "{registry.url}/simple"}}]
"""
    sandbox.repo.commit({"pyproject.toml": manifest})
    user.run("poetry lock")
    sandbox.repo.commit({})
    await user.start()
    await sandbox.sh("python -c 'from shout import shout'")
    await installing(sandbox, """sed -i 's/"1.0.0"/"2.0.0"/' pyproject.toml""")
    await sandbox.sh("poetry run python -c 'from shout import loud'")
    assert await sandbox.changed() == {"pyproject.toml": "modified", "poetry.lock": "modified"}


@slow
async def test_cargo_builds_offline_with_the_crates_that_each_tree_declares(sandbox, user):
    need("cargo")
    manifest = '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\nshout = "1"\n'
    main = 'fn main() { print!("{}", shout::shout("a")) }'
    sandbox.repo.commit({"Cargo.toml": manifest, "src/main.rs": main, ".gitignore": "target\n"})
    user.run("cargo generate-lockfile")
    sandbox.repo.commit({})
    await user.start()
    assert await sandbox.sh("cargo run -q") == "A"
    await installing(
        sandbox, """sed -i 's/shout = "1"/shout = "2"/' Cargo.toml; sed -i s/::shout/::loud/ src/main.rs"""
    )
    assert await sandbox.sh("cargo run -q --locked") == "A"
    assert not list(sandbox.user_home.glob(".cargo/registry/cache/*/*"))


@slow
async def test_go_gets_a_new_module_and_its_sums(sandbox, user):
    need("go")
    sandbox.repo.commit({"go.mod": "module app\n\ngo 1.20\n", "main.go": "package main\n\nfunc main() {}\n"})
    await user.start()
    main = 'package main\nimport "example.com/shout"\nfunc main() { print(shout.Loud()) }'
    await installing(sandbox, f"echo '{main}' > main.go")
    assert await sandbox.sh("go run .") == "A"
    assert await sandbox.changed() == {"main.go": "modified", "go.mod": "modified", "go.sum": "added"}
