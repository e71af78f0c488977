"""Input that is too large or too deep, as an accident makes it."""

import json

import pytest

from argus import InputError
from argus.config import contract_file, fleet_file
from argus.config.campaign import backlog_file
from argus.config.documents import read
from argus.config.extensions import hooks_file, mcp_file, skill_files
from argus.config.playbook_file import Playbook
from argus.config.settings import Settings
from argus.evaluation.swebench import instances
from argus.system.home import Home
from argus.verifiers.watch import Watch
from argus.verifiers.watch.files import read_signatures
from argus.verifiers.watch.traces import scan_text


def settings(file):
    return Settings.load(Home(file.parent), {}, file=file)


def hooks(file):
    return hooks_file.load(file, [])


def scan(file):
    return scan_text(Watch(), file.read_text())


def swebench(file):
    return instances.load(str(file))


def nested(depth):
    return "[" * depth + "]" * depth


def multiplied(opening, closing):
    return "a0: &a0 {k: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {opening}{f'*a{n},' * 9}{closing}\n" for n in range(12))


LONG, TOO_LONG = "x" * 20_001, "has 20,001 characters, and the limit is 20,000"
DOCUMENTS = {
    "large.yaml": ("#" * 2_000_001, "over 2 MB"),
    "deep.yaml": (f"a: {nested(65)}", "over 64 levels"),
    "deep.json": (nested(66), "over 64 levels"),
    "deeper.json": (nested(100_000), "over 64 levels"),
    "deep.toml": (f"a = {nested(5_000)}", "over 64 levels"),
    "dots.toml": ("a." * 30_000 + "a = 1", "over 64 levels"),
    "table.toml": ("[" + '"a".' * 30_000 + "a]", "over 64 levels"),
    "key.json": (json.dumps({"k" * 1_001: 1}), "over 1,000 characters"),
    "aliases.yaml": (multiplied("[", "]"), "over 100,000 values"),
    "merges.yaml": (multiplied("{<<: [", "]}"), "over 100,000 values"),
    "texts.yaml": (f"a: &a {'x' * 10_000}\nb: [{'*a,' * 200}]", "over 2,000,000 characters"),
}
OTHERS = {
    "many.json": (contract_file.load, json.dumps([0] * 100_001), "over 100,000 values"),
    "agent.json": (settings, json.dumps({"agents": {"a": {"prompt": "x" * 200_001}}}), "at most 200000 characters"),
    "tasks.json": (Playbook.load, json.dumps({"tasks": [{}] * 201}), "1 to 200 tasks"),
    "tabs.yaml": (hooks, f'{{\n\t"hooks": {nested(70)}}}', "over 64 levels"),
    "matcher.json": (hooks, json.dumps({"hooks": {"Stop": {"matcher": "(" * 2_000, "hooks": "x"}}}), "not a regular"),
    "log.yaml": (contract_file.load, "12.00 INFO it began\n" * 99_000, "should be a mapping, not '12.00 INFO"),
    "colons.yaml": (contract_file.load, "a b\n" * 9_000 + "INFO: it: began", "line 9001: mapping values are not"),
    "time.json": (contract_file.load, json.dumps({"max_time": "1" * 100_000}), "not a duration"),
    "number.json": (contract_file.load, json.dumps({"max_cost": f"${' ' * 100_000}x"}), "not a number"),
    "effect.json": (contract_file.load, json.dumps({"effects": {"a": {"run": LONG}}}), TOO_LONG),
    "words.json": (contract_file.load, json.dumps({"effects": {"a": {"run": [LONG]}}}), TOO_LONG),
    "hook.json": (hooks, json.dumps({"hooks": {"Stop": {"hooks": LONG}}}), TOO_LONG),
    "server.json": (mcp_file.load, json.dumps({"mcpServers": {"a": {"command": LONG}}}), TOO_LONG),
    "rule.json": (settings, json.dumps({"allow": LONG}), TOO_LONG),
    "fleet.toml": (fleet_file.load, "temporal." * 30_000 + "a = 1", "over 64 levels"),
    "deep.jsonl": (backlog_file.load, f'"a"\n{{"text": "b", "more": {nested(65)}}}', "line 2: .* over 64 levels"),
    "steps.jsonl": (scan, f'{{"step": "a", "output": {nested(65)}}}', "Line 1 .* over 64 levels"),
    "instances.json": (swebench, f'{{"more": {nested(65)}}}', "instance 1 .* over 64 levels"),
    "large.txt": (backlog_file.load, "x" * 2_000_001, "over 2 MB"),
    "lines.md": (backlog_file.load, "- x\n" * 20_001, "over 20,000 lines"),
    "items.json": (backlog_file.load, json.dumps(["x"] * 10_001), "over 10,000 items"),
    "wide.csv": (backlog_file.load, "title" + ",x" * 1_000, "over 1,000 columns"),
    "trace.jsonl": (scan, '{"step": "a", "output": 1}\n' * 10_001, "over 10,000 steps"),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_every_kind_of_document_has_the_same_limits(tmp_path, name):
    content, limit = DOCUMENTS[name]
    (file := tmp_path / name).write_text(content)
    for load in (settings, contract_file.load, Playbook.load, hooks, mcp_file.load, read_signatures):
        with pytest.raises(InputError, match=f"{name}.*{limit}"):
            load(file)


@pytest.mark.parametrize("name", OTHERS)
def test_a_refusal_is_short_and_names_the_limit(tmp_path, name):
    load, content, limit = OTHERS[name]
    (file := tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=limit) as refusal:
        load(file)
    assert len(str(refusal.value)) < 400


def test_what_is_at_a_limit_is_taken(tmp_path):
    (file := tmp_path / "a.yaml").write_text(f"verify: [&c {{run: a, options: {nested(62)}}}, *c]")
    assert len(contract_file.load(file, intent="x" * 4_000_000).verify) == 2
    with pytest.raises(InputError, match="The intent has 4,000,001 characters"):
        contract_file.load(file, intent="x" * 4_000_001)


def test_dots_in_a_text_or_a_comment_of_toml_are_no_nesting(tmp_path):
    dots = "a." * 100
    texts = (f'"\\" {dots}"', f"'{dots}'", f'"""\n"{dots}""""', f"'''\n'{dots}'''")
    (file := tmp_path / "a.toml").write_text(f"# it's {dots}\nconstraints = [{', '.join(texts)}]")
    assert contract_file.load(file).constraints == (f'" {dots}', dots, f'"{dots}"', f"'{dots}")


@pytest.mark.parametrize("padding", [0, 30_000])
def test_long_yaml_is_read_as_short_yaml_is(tmp_path, padding):
    file, comment = tmp_path / "a.yaml", f"#{'x' * padding}\n"
    file.write_text(comment + "a: &a {ask: Ship it?, n: [1.10, 010, no, 2026-01-02, 7, true, ~]}\nb: {<<: *a, n: é}")
    assert read(file) == {
        "a": {"ask": "Ship it?", "n": ["1.10", "010", "no", "2026-01-02", 7, True, None]},
        "b": {"ask": "Ship it?", "n": "é"},
    }
    file.write_text(comment + "a: 1\na: 2")
    with pytest.raises(InputError, match="'a' appears twice"):
        read(file)


def test_a_skill_that_is_too_large_is_named_and_left_out(repo, tmp_path):
    for name, size in (("large", 200_000), ("small", 100)):
        repo.put(f".agents/skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: Some.\n---\n{'x' * size}")
    found = skill_files.skills(repo.path, Home(tmp_path / "home"), notices := [])
    assert [each.skill.name for each in found] == ["small"]
    assert "large/SKILL.md is over 0.2 MB" in notices[0]
