import random
import string
from io import BytesIO

import psutil
import pytest

from argus.projects import registries
from argus.repository.private_files import secrets_under
from argus.store.credentials import Redactor
from argus.system.secret_patterns import find_secrets, holds_samples, tokens_in_paths


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


PRIVATE_KEY = f"-----BEGIN RSA PRIVATE KEY-----\n{noise(64)}\n{noise(63)}\n{noise(20)}\n-----END"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("see {} there", f"sk_live_{noise(40)}"),
        ("{}", f"AKIA{noise(16, string.ascii_uppercase)}"),
        ("x={}\r\n", f"ghp_{noise(36)}"),
        ("x={}", f"glpat-{noise(20)}"),
        ("{}", f"sk-ant-api03-{noise(90)}"),
        ("{}", f"xoxb-1234-5678-{noise(24)}"),
        ("{} RSA PRIVATE KEY-----", PRIVATE_KEY),
        ('{{"refresh_token": "{}"}}', noise(40)),
        ('\\"client_secret\\": \\"{}\\"', noise(41)),
        ("SECRET_KEY = '{}'", f"django-insecure-{noise(50, string.ascii_lowercase + string.digits + '#!(')}"),
        ("export DB_PASSWORD={}\n", noise(32, "0123456789abcdef")),
        ("aws_secret_access_key = {}", noise(40)),
        ("Authorization: Bearer {}", noise(30)),
        ("postgres://app:{}@db/main", noise(24)),
    ],
)
def test_a_secret_is_found_whole(template, secret):
    assert find_secrets(template.format(secret).encode()) == {secret.encode()}


@pytest.mark.parametrize(
    "text",
    [
        "token = self.base64_token_v2.value",
        "password = getUserAccessTokenV2;",
        "token = hf_hub_download_to_local_dir_and_check(name)",
        'api_key = "${SERVICE_1_API_KEY_2}"',
        "AKIAIOSFODNN7EXAMPLE ghp_" + "x" * 36,
        '"jsonwebtoken": "^9.0.0-beta.1+a1b2c3"',
        f'"integrity": "sha512-{noise(86)}=="',
        f"commit {noise(40, '0123456789abcdef')}",
        'if line == "-----BEGIN PRIVATE KEY-----": return "-----END PRIVATE KEY-----"',
        "postgres://user:password@localhost/db",
        "password = hunter2hunter2",
        'token = "[-!#$%&*+.^_|~0-9a-zA-Z]+"',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert not find_secrets(text.encode())


def test_in_settings_a_weak_password_counts():
    assert find_secrets(b"password = hunter2hunter2\nsecretName: cert2024\n", in_settings=True) == {b"hunter2hunter2"}


def test_samples_are_spared_and_known_values_never():
    sample, other = f"ghp_{noise(36)}", f"sk_live_{noise(30)}"
    redact = Redactor.of([("env.TOKEN", "plain-words")]).widened([b"carried"], lambda found: found & {sample.encode()})
    assert (
        redact(f"{sample} {other} plain-words carried \udc80é") == f"{sample} [secret] [secret TOKEN] [secret] \udc80é"
    )


def test_which_files_hold_samples():
    samples = ["tests/keys/a.pem", "pkg/a_test.go", "src/a.spec.ts", "test_a.py", "src/AuthTest.java"]
    assert list(filter(holds_samples, [*samples, "latest/a.py", "contest.py", "README.md"])) == samples


def test_searching_folders_leaks_no_descriptor(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    before = psutil.Process().num_fds()
    assert list(secrets_under(tmp_path)) == []
    assert psutil.Process().num_fds() == before


def test_a_masked_patch_keeps_every_line_and_its_sign():
    token, cut_off = f"ghp_{noise(36)}", PRIVATE_KEY.split("\n")[:3]
    first = f"diff --git a/k b/k\n@@ -1,3 +1,2 @@\n {cut_off[0]}\n-{cut_off[1]}\n {cut_off[2]}\n"
    second = f'diff --git a/s b/s\n@@ -1 +1 @@\n-A = "{token}"\r\n+A = load()\r\n'
    copy = BytesIO()
    assert Redactor({}).widened().copy_patch(BytesIO(f"{first}{second}".encode()), copy)
    assert copy.getvalue().decode() == (
        "diff --git a/k b/k\n@@ -1,3 +1,2 @@\n [secret]\n-[secret]\n [secret]\n" + second.replace(token, "[secret]")
    )
    assert not Redactor({}).widened().copy_patch(BytesIO(copy.getvalue()), BytesIO())


@pytest.mark.parametrize(
    ("address", "token"),
    [
        ("https://pypi.fury.io/{}/team/", noise(24)),
        ("https://dl.cloudsmith.io/{}/team/repo/python/simple/", "AbcdefghIjklmnop"),
        ("https://www.myget.org/F/feed/auth/{}/npm/", "0b1f3c52-7a9e-4d61-8c24-5e7f9a1b3d60"),
    ],
)
def test_a_token_in_a_registrys_path_is_a_login(address, token, tmp_path):
    whole = address.format(token)
    found = registries.of_user({"HOME": str(tmp_path), "PIP_INDEX_URL": whole, "npm_config_registry": whole})
    assert (token in found.model_dump_json(), found.env["PIP_INDEX_URL"]) == (False, address.replace("/{}", ""))
    assert Redactor.of([("env.PIP_INDEX_URL", whole)])(whole) == address.format("[secret PIP_INDEX_URL]")


@pytest.mark.parametrize(
    "path",
    [
        "artifactory/api/pypi/python3-remote-2024/simple",
        "team/0b1f3c52-7a9e-4d61-8c24-5e7f9a1b3d60/_packaging/feed/pypi/simple/",
        "api/v4/projects/1234567890123456/packages/pypi/simple",
        "whl/torch-2.1.0+cu121.html",
        "repository/linux-x86_64-py311-cu121/simple",
    ],
)
def test_an_ordinary_path_holds_no_token(path):
    assert tokens_in_paths(f"https://registry.example/{path}") == set()
