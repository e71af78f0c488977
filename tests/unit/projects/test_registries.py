"""The registries that an install may reach are those of the user's own tools, and no login comes along."""

import pytest

from argus.activities.sandbox.network import upstream
from argus.activities.sandbox.network.messages import Request
from argus.core.workspace import Endpoint
from argus.projects import registries


@pytest.fixture
def read(tmp_path):
    def of(files=None, named=(), **env):
        for name, text in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return registries.of_user({"HOME": str(tmp_path), "PATH": "", **env}, named=named, in_container=True)

    return of


@pytest.mark.parametrize(
    ("name", "text", "replaced"),
    [
        (".config/pip/pip.conf", "\ufeff[global]\r\nindex-url = {url}\r\n", ""),
        (".config/uv/uv.toml", '[[index]]\nurl = "{url}"\ndefault = true\n', ""),
        (".npmrc", "registry={url}\n//mirror.test/:_authToken=hunter2\n", "registry.npmjs.org:443"),
        (".npmrc", "@team:registry = {url}\r\n", ""),
        (".yarnrc", 'registry "{url}"\n', "registry.yarnpkg.com:443"),
        (".yarnrc.yml", "npmRegistryServer: {url}\nnpmAuthToken: hunter2\n", "registry.yarnpkg.com:443"),
        (".config/go/env", "GOPROXY={url},direct\n", "proxy.golang.org:443"),
        (
            ".cargo/config.toml",
            '[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+{url}"\n',
            "index.crates.io:443",
        ),
    ],
)
def test_a_mirror_is_read_from_each_tools_settings_without_its_login(read, name, text, replaced):
    assert not replaced or replaced in read().hosts
    found = read({name: text.format(url="https://me:hunter2@mirror.test:8443/path/")})
    assert "mirror.test:8443" in found.hosts
    assert replaced not in found.hosts
    assert "hunter2" not in found.model_dump_json()


def test_a_variable_outranks_a_file(read):
    found = read({".pip/pip.conf": "[global]\nindex-url = https://old.test/"}, PIP_INDEX_URL="http://new.test/")
    assert (found.env["PIP_INDEX_URL"], "new.test:80" in found.hosts) == ("http://new.test/", True)
    assert "old.test:443" not in found.hosts


def test_a_token_is_passed_on_only_by_a_name_that_the_contract_lists(read):
    npmrc = {".npmrc": (line := "//mirror.test/:_authToken=${NPM_TOKEN}\n")}
    assert line not in read(npmrc, NPM_TOKEN="hunter2").npmrc
    assert line in read(npmrc, named=["NPM_TOKEN"], NPM_TOKEN="hunter2").npmrc


def test_no_proxy_exempts_a_registry():
    env = {"HTTPS_PROXY": "proxy.test:3128", "no_proxy": ".inside.test"}
    assert upstream.proxy_for(Request(Endpoint("mirror.test", 443)), env).netloc == "proxy.test:3128"
    assert upstream.proxy_for(Request(Endpoint("mirror.inside.test", 443)), env) is None
