import pytest

from argus.activities.turn.hook_conditions import Folders, match

FOLDERS = Folders("/repo", "/repo", "/home/me")


@pytest.mark.parametrize(
    ("rule", "command", "expected"),
    [
        *(("Bash(git push *)", each, "wholly") for each in ("git push", "git  'push' origin", "git push; git push x")),
        *(("Bash(git push:*)", each, "no") for each in ("git pushy", "echo git push > a", "ls | wc", "[ -f a ]")),
        *(
            ("Bash(git push*)", each, "partly")
            for each in ("git push && rm a", "A=1 git push", "sudo -u me git push", "sh -c 'ls; git push'", "git $x")
        ),
        *(
            ("Bash(rm *)", each, "partly")
            for each in ('echo "$(rm a)"', "echo `rm a`", "/bin/rm a", "$x a", "(rm a)", "> log rm a", "echo 'a")
        ),
        ("Bash(rm *)", "echo $(date)", "no"),
        ("Bash(npm test)", "npm test > log", "partly"),
        ("Bash", "anything", "wholly"),
        ("Edit", "anything", "no"),
    ],
)
def test_a_condition_on_a_command(rule, command, expected):
    assert match(rule, ["bash", "Bash"], {"command": command}, FOLDERS) == expected


@pytest.mark.parametrize(
    ("rule", "inside", "outside"),
    [
        ("Edit(*.ts)", "/repo/a/b.ts", "/repo/b.tsx"),
        ("Edit(src/**)", "/repo/src/a/b", "/repo/lib/src/b"),
        ("Write(./.env)", "/repo/.env", "/repo/a/.env"),
        ("Edit(/docs/**)", "/repo/docs/a", "/docs/a"),
        ("Edit(//etc/**)", "/etc/a", "/repo/etc/a"),
        ("Edit(~/.ssh/*)", "/home/me/.ssh/a", "/repo/.ssh/a"),
    ],
)
def test_a_condition_on_a_path(rule, inside, outside):
    found = [match(rule, ["write_file", "Write"], {"file_path": path}, FOLDERS) for path in (inside, outside)]
    assert found == ["wholly", "no"]
