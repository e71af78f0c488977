"""A package registry on loopback, for every package manager. It has `shout` 1.0.0, and 2.0.0 with another function."""

import base64
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

FUNCTIONS = {"1.0.0": "shout", "2.0.0": "loud"}
GO_VERSIONS = {"v1.0.0": "Shout", "v1.1.0": "Loud"}


class Registry:
    def __init__(self, folder):
        self.folder, self.requests = folder, []
        requests = self.requests

        class Handler(SimpleHTTPRequestHandler):
            def send_head(self):
                requests.append((self.path, dict(self.headers)))
                self.path = urlsplit(self.path).path  # so that it can also stand for a proxy
                return super().send_head()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.address}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        for stock in (self._python, self._node, self._cargo, self._go):
            stock()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _put(self, path, content):
        (file := self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def _python(self):
        for version, function in FUNCTIONS.items():
            source = {"shout.py": f"def {function}(text):\n    return text.upper()\n"}
            self._put(f"simple/shout/shout-{version}-py3-none-any.whl", wheel("shout", version, source))
        self._put("simple/builder/builder-1.0-py3-none-any.whl", wheel("builder", "1.0", {"builder.py": _BUILDER}))

    def _node(self):
        versions = {}
        for version, function in FUNCTIONS.items():
            manifest = {"name": "shout", "version": version, "bin": {"shout": "cli.js"}}
            packed = tarball(
                {
                    "package/package.json": json.dumps(manifest),
                    "package/index.js": f"exports.{function} = (text) => text.toUpperCase();\n",
                    "package/cli.js": f"#!/usr/bin/env node\nconsole.log('shout {version}');\n",
                }
            )
            self._put(path := f"tarballs/shout-{version}.tgz", packed)
            integrity = "sha512-" + base64.b64encode(hashlib.sha512(packed).digest()).decode()
            dist = {"tarball": f"{self.url}/{path}", "integrity": integrity, "shasum": hashlib.sha1(packed).hexdigest()}
            versions[version] = manifest | {"dist": dist}
        self._put("npm/shout", json.dumps({"name": "shout", "dist-tags": {"latest": "2.0.0"}, "versions": versions}))

    def _cargo(self):
        lines = []
        for version, function in FUNCTIONS.items():
            packed = tarball(
                {
                    f"shout-{version}/Cargo.toml": f'[package]\nname = "shout"\nversion = "{version}"\n',
                    f"shout-{version}/src/lib.rs": f"pub fn {function}(text: &str) -> String {{ text.to_uppercase() }}",
                }
            )
            self._put(f"crates/shout/{version}/download", packed)
            checksum = hashlib.sha256(packed).hexdigest()
            lines.append(json.dumps({"name": "shout", "vers": version, "deps": [], "cksum": checksum, "features": {}}))
        self._put("cargo/sh/ou/shout", "\n".join(lines))
        self._put("cargo/config.json", json.dumps({"dl": f"{self.url}/crates"}))

    def _go(self):
        module = "module example.com/shout\n"
        for version, function in GO_VERSIONS.items():
            files = {"go.mod": module, "shout.go": f'package shout\n\nfunc {function}() string {{ return "A" }}\n'}
            stem = f"go/example.com/shout/@v/{version}"
            self._put(
                f"{stem}.zip", zipped({f"example.com/shout@{version}/{name}": text for name, text in files.items()})
            )
            self._put(f"{stem}.mod", module)
            self._put(f"{stem}.info", json.dumps({"Version": version}))
        self._put("go/example.com/shout/@v/list", "\n".join(GO_VERSIONS))


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def tarball(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            info = tarfile.TarInfo(name)
            info.size, info.mode, info.mtime = len(text), 0o755, 1_600_000_000
            archive.addfile(info, io.BytesIO(text.encode()))
    return packed.getvalue()


def wheel(name, version, files):
    info = f"{name}-{version}.dist-info"
    files = files | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    return zipped(files | {f"{info}/RECORD": "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD"))})


_BUILDER = """
# A build back end for a project called `app`, with its code in `src`.
import importlib.util, os, tomllib, zipfile

assert not importlib.util.find_spec("pip"), "The build sees packages that it did not ask for."

def build_editable(folder, config_settings=None, metadata_directory=None):
    project, info = tomllib.load(open("pyproject.toml", "rb"))["project"], "app-1.0.dist-info"
    requires = "".join(f"Requires-Dist: {each}\\n" for each in project["dependencies"])
    files = {
        "app.pth": os.path.abspath("src"),
        f"{info}/METADATA": f"Metadata-Version: 2.1\\nName: app\\nVersion: 1.0\\n{requires}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
        f"{info}/entry_points.txt": "[console_scripts]\\napp = app:main\\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\\n" for path in (*files, f"{info}/RECORD"))
    with zipfile.ZipFile(os.path.join(folder, name := "app-1.0-py3-none-any.whl"), "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return name
"""
