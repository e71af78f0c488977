"""Where the user's own tools get packages, read from their settings and variables and never from a repository.

Logins are taken out of every address, since the result is recorded and shown to the sandbox.
"""

import os
import re
import shutil
import tomllib
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from string import Template
from urllib.parse import unquote, urlsplit

from argus.core.workspace import Endpoint, Registries
from argus.projects.files import at, content_of, ini, items, load_yaml, parsed, strings, table
from argus.system.encoding import decode
from argus.system.secret_patterns import tokens_in_paths

PROXY_VARIABLES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy")

_PYPI = "https://pypi.org https://files.pythonhosted.org"
_NPM = "https://registry.npmjs.org"
_YARN = f"{_NPM} https://registry.yarnpkg.com https://repo.yarnpkg.com"
_CRATES = "https://index.crates.io https://static.crates.io"
_GO_PROXY = "https://proxy.golang.org"
_GO_DOWNLOADS = "https://storage.googleapis.com"  # where the public proxy sends a request for a large module
_NPM_SETTINGS = re.compile(r"(@[\w.-]+:)?registry|cafile|strict-ssl|legacy-peer-deps|ignore-scripts")
_BESIDE_AN_INDEX = ("files", "packages", "wheels")
_URL = re.compile(r"(?:https?|file)://[^\s,|\"']+")


def of_user(env: Mapping[str, str], *, named: Collection[str] = (), in_container: bool = False) -> Registries:
    """`named` are the variables that the contract passes in. A container may have any tool, and has no local index."""
    reader = _SettingsReader(env, named, in_container)
    reader.pip()
    reader.uv()
    reader.npm()
    reader.yarn()
    reader.cargo()
    reader.go()
    return reader.result()


def _without_logins(text: str) -> str:
    for token in tokens_in_paths(text):
        text = text.replace(f"/{token}", "")
    return re.sub(r"(?<=://)[^/\s]*@|\?[^\s,|]*", "", text)


class _SettingsReader:
    def __init__(self, env: Mapping[str, str], named: Collection[str], in_container: bool) -> None:
        self._env, self._named, self._in_container = env, named, in_container
        self._home = Path(env.get("HOME") or Path.home())
        self._config = Path(env.get("XDG_CONFIG_HOME") or self._home / ".config")
        self._system = [Path("/etc"), *map(Path, (env.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep))]
        self._places: list[str] = []
        self._variables: dict[str, str] = {}
        self._npmrc: list[str] = []

    def result(self) -> Registries:
        hosts, folders = set[str](), set[str]()
        for url in (url for place in self._places for url in _URL.findall(_without_logins(place))):
            with suppress(ValueError):
                if (parts := urlsplit(url)).scheme == "file":
                    folders.add(index := os.path.normpath(unquote(parts.path)))
                    # A local index holds only links, to files that by custom lie beside it.
                    folders.update(filter(os.path.isdir, (str(Path(index).parent / name) for name in _BESIDE_AN_INDEX)))
                elif "*" not in parts.netloc:
                    host, port = Endpoint.parse(parts.netloc)
                    hosts.add(str(Endpoint(host, port or (443 if parts.scheme == "https" else 80))))
        folders |= {word for place in self._places for word in re.split(r"[\s,]+", place) if os.path.isabs(word)}
        npmrc = "".join(f"{line}\n" for line in self._npmrc)
        return Registries(hosts=tuple(sorted(hosts)), folders=tuple(sorted(folders)), env=self._variables, npmrc=npmrc)

    def pip(self) -> None:
        files = [self._system[0] / "pip.conf", *(each / "pip/pip.conf" for each in self._system[1:])]
        files += [self._home / ".pip/pip.conf", self._config / "pip/pip.conf", *self._file_in("PIP_CONFIG_FILE")]
        read = [parsed(ini, _text(file)) for file in files]
        pairs = (pair for section in ("global", "install") for data in read for pair in table(data, section).items())
        settings = {f"PIP_{key.upper().replace('-', '_')}": value for key, value in pairs}
        keys = "INDEX_URL EXTRA_INDEX_URL FIND_LINKS TRUSTED_HOST NO_INDEX CERT"
        self._take(settings, [f"PIP_{key}" for key in keys.split()])
        # Poetry has no setting for another index outside a project.
        if not self._variables.keys() & {"PIP_INDEX_URL", "PIP_NO_INDEX"} or self._has("poetry"):
            self._places.append(_PYPI)

    def uv(self) -> None:
        files = [*(each / "uv/uv.toml" for each in (*self._system, self._config)), *self._file_in("UV_CONFIG_FILE")]
        settings: dict[str, str] = {}
        for data in (parsed(tomllib.loads, _text(file)) for file in files):
            indexes = [each for each in items(data, "index") if at(each, "url") and not at(each, "explicit")]
            default = next((each["url"] for each in indexes if at(each, "default")), data.get("index-url"))
            others = [str(each["url"]) for each in indexes if not at(each, "default")]
            found = {
                "UV_DEFAULT_INDEX": default,
                "UV_INDEX": " ".join(others + strings(data, "extra-index-url")),
                "UV_FIND_LINKS": ",".join(strings(data, "find-links")),
                "UV_INSECURE_HOST": " ".join(strings(data, "allow-insecure-host")),
                "UV_NATIVE_TLS": data.get("native-tls") and "true",
            }
            settings |= {name: str(value) for name, value in found.items() if value}
        if self._env.get("UV_INDEX_URL"):
            settings.pop("UV_DEFAULT_INDEX", None)
        keys = "DEFAULT_INDEX INDEX INDEX_URL EXTRA_INDEX_URL FIND_LINKS INSECURE_HOST NATIVE_TLS INDEX_STRATEGY"
        self._take(settings, [f"UV_{key}" for key in keys.split()])
        if not self._variables.keys() & {"UV_DEFAULT_INDEX", "UV_INDEX_URL"} and self._has("uv"):
            self._places.append(_PYPI)

    def npm(self) -> None:
        exported = {name.lower(): value for name, value in self._env.items() if name.lower().startswith("npm_config_")}
        files = [Path(prefix, "etc/npmrc") for prefix in ("/", "/usr", "/usr/local")]
        files.append(Path(exported.get("npm_config_userconfig") or self._home / ".npmrc"))
        lines = (line.partition("=") for file in files for line in _text(file).splitlines())
        settings = {key.strip(): value.strip().strip("\"'") for key, _, value in lines}
        settings |= {name.removeprefix("npm_config_").replace("_", "-"): value for name, value in exported.items()}
        for key, value in settings.items():
            if _NPM_SETTINGS.fullmatch(key):
                self._places.append(value := _without_logins(Template(value).safe_substitute(self._env)))
                self._npmrc.append(f"{key}={value}")
            elif key.startswith("//") and value in (f"${{{name}}}" for name in self._named):
                self._npmrc.append(f"{key}={value}")
        if registry := exported.get("npm_config_registry"):  # A variable outranks the project's own `.npmrc`.
            self._variables["npm_config_registry"] = _without_logins(registry)
        self._take({}, ["COREPACK_NPM_REGISTRY"])
        if not settings.get("registry") and self._has("node"):
            self._places.append(_NPM)

    def yarn(self) -> None:
        classic = re.search(r'^"?registry"?\s+"?([^"\s]+)', _text(self._home / ".yarnrc"), re.MULTILINE)
        modern = parsed(load_yaml, _text(self._home / ".yarnrc.yml")).get("npmRegistryServer")
        settings = {"YARN_REGISTRY": classic[1] if classic else "", "YARN_NPM_REGISTRY_SERVER": str(modern or "")}
        self._take(settings, settings)
        has_mirror = self._variables.keys() & settings or any(line.startswith("registry=") for line in self._npmrc)
        if not has_mirror and self._has("yarn", "corepack"):
            self._places.append(_YARN)

    def cargo(self) -> None:
        """Its settings are in its home, which the sandbox sees."""
        home = Path(self._env.get("CARGO_HOME") or self._home / ".cargo")
        data = parsed(tomllib.loads, _text(home / "config.toml") or _text(home / "config"))
        sources = [*table(data, "source").values(), *table(data, "registries").values()]
        keys = ("registry", "index", "directory", "local-registry")
        self._places += [str(at(source, key) or "") for source in sources for key in keys]
        self._take({}, [name for name in self._env if re.fullmatch(r"CARGO_(REGISTRIES_\w+_INDEX|HTTP_CAINFO)", name)])
        if not at(data, "source", "crates-io", "replace-with") and self._has("cargo"):
            self._places.append(_CRATES)

    def go(self) -> None:
        lines = _text(Path(self._env.get("GOENV") or self._config / "go/env")).splitlines()
        self._take(dict(line.partition("=")[::2] for line in lines), ["GOPROXY", "GOSUMDB", "GONOSUMDB", "GOPRIVATE"])
        if self._has("go"):
            if _GO_PROXY in self._variables.get("GOPROXY", _GO_PROXY):
                self._places += [_GO_PROXY, _GO_DOWNLOADS]
            if (sums := re.split(r"[+\s]", self._variables.get("GOSUMDB", "sum.golang.org"))[0]) != "off":
                self._places.append(f"https://{sums}")

    def _take(self, settings: Mapping[str, str], names: Iterable[str]) -> None:
        """Each of these variables as it is exported, or else as the tool's settings have it."""
        for name in names:
            words = _without_logins(self._env.get(name) or settings.get(name, "")).split()
            if usable := [word for word in words if not (self._in_container and word.startswith(("/", "file:")))]:
                self._variables[name] = " ".join(usable)
                self._places.append(self._variables[name])

    def _has(self, *tools: str) -> bool:
        return self._in_container or any(shutil.which(tool, path=self._env.get("PATH")) for tool in tools)

    def _file_in(self, variable: str) -> list[Path]:
        return [Path(self._env[variable])] if self._env.get(variable) else []


def _text(file: Path) -> str:
    return decode(content_of(file))
