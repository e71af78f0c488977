"""Commands that only read, commands in the sandbox, their output as it comes, and images."""

import base64
import json
import os
import socket

import pytest

from support.model import bash

PNG = b"\x89PNG\r\n\x1a\n\0 not much of a picture"


@pytest.mark.parametrize("mode", ["locked", "planning"])
def test_a_command_that_only_reads_is_not_asked_about(prompt, chat_model, repo, mode):
    repo.put("bin/wc", "#!/bin/sh\ntouch made\n")
    (repo.path / "bin/wc").chmod(0o755)
    scripted = chat_model([bash("git status --short | grep bin"), bash("ls > made"), bash("wc stats.py")])
    prompt(scripted, "--permission-mode", mode, env={"PATH": f"{repo.path}/bin:{os.environ['PATH']}"})
    assert [each[:7] for each in scripted.results] == ["?? bin/", "Not run", "Not run"]
    assert not (repo.path / "made").exists()


def test_in_the_sandbox_only_the_checkout_can_be_written(prompt, chat_model, repo, argus, tmp_path):
    outside = tmp_path / "outside"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        calls = [
            bash("echo made > made && git status --short"),
            bash(f"touch {outside}; touch .git/hooks/pre-commit"),
            bash(f"echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}"),
            bash(f"ls {argus.path}/temporal"),
            ("write_file", {"path": str(outside), "content": "x"}),
        ]
        prompt(scripted := chat_model(calls), "--permission-mode", "yolo", "--sandbox-commands")
    made, *refused, written = scripted.results
    assert made.startswith("?? made")
    assert all("in a sandbox" in each for each in refused)
    assert written.startswith("The sandbox is on")
    assert (outside.exists(), (repo.path / ".git/hooks/pre-commit").exists()) == (False, False)


def test_streamed_output_is_masked(prompt, chat_model):
    scripted = chat_model(bash('printf "key ${MY_TOKEN:0:9}"; sleep 0.6; echo "${MY_TOKEN:9}"; sleep 2'))
    flags = "--permission-mode", "yolo", "--output-format", "stream-json"
    events = map(json.loads, prompt(scripted, *flags, env={"MY_TOKEN": "t0ken-of-some-length"}).stdout.splitlines())
    assert [each["text"] for each in events if each["type"] == "tool_output"] == ["key [secret MY_TOKEN]\n"]


def test_images_are_attached_and_read(prompt, chat_model, repo):
    for name in ("flag.png", "named.png", "read.png"):
        (repo.path / name).write_bytes(PNG + name.encode())
    scripted = chat_model(("read_file", {"path": "read.png"}))
    prompt(scripted, "--image", "flag.png", text="Compare @named.png, and read.png.")
    seen = [
        [base64.b64encode(PNG + name).decode() in json.dumps(each) for name in (b"flag.png", b"named.png", b"read.png")]
        for each in scripted.requests
    ]
    assert seen == [[True, True, False], [True, True, True]]
