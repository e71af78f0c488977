import pytest

from argus.core.authority.read_only import reading_programs


@pytest.mark.parametrize(
    "script",
    [
        "ls -la src/*.py",
        'grep -rn "a\\|b$" --include=*.py . 2>/dev/null | sort -rn | uniq -c | head -20',
        "git status --short && git --no-pager log --oneline -5; git diff HEAD~1 -- 'src/*.py'",
        "cd /project && git branch -vv",
        "cd src\nwc -l *",
        "find . -name '*.py' -o -name a\\ b",
        "sed -n '10,20p' a.py",
        "rg -n 'rm -rf; $(x)' src/*",
    ],
)
def test_a_command_that_only_reads_is_known(script):
    assert reading_programs(script, "/project")


@pytest.mark.parametrize(
    "script",
    [
        *("", "rm a", "ls; rm a", "ls && touch a", "ls | tee a", "ls & rm a", "./ls", "/tmp/cat a", "PATH=. ls"),
        *("echo a > b", "cat a >> b", "cat <<E\n$(rm a)\nE", "ls >/dev/null/../../a", "cat < /dev/tcp/a/1"),
        *("echo $(rm a)", 'echo "`rm a`"', "cat <(rm a)", "echo ${a:=b}", "(rm a)", "ls() { rm a; }; ls", "ls 'a"),
        *("find . -delete", "find . -exec rm {} +", "find . -{delete,print}", "find *", "find . -dele?e"),
        *("find . -de'le'te", "find . \\-delete", "find . >/dev/null -delete", "find . -dele\\\nte"),
        *("sort -ro a b", "sort --out=a b", "sort --compress-program=x a", "uniq a b", "uniq a*", "tree -o a"),
        *("sed -i 1d a", "sed -n 1p -i a", "sed -n '1w b' a", "sed -n '1e rm a' a", "rg --pre=rm a", "file -C -m a"),
        *("git commit", "git diff --output=a", "git grep -nOrm a", "git -c core.pager=rm log", "git -C a status"),
        *("git branch a", "git branch -D a", "git tag a", "git stash", "git remote add a b", "cd a && git status"),
        *(
            "printf -v PATH .; ls",
            "test -v 'a[$(rm a)]'",
            "env rm a",
            "xargs rm",
            "ls\rrm a",
            "ls == 2>&1",
            "ls " * 10_000,
        ),
    ],
    ids=lambda script: script[:40],
)
def test_anything_else_is_taken_to_write(script):
    assert not reading_programs(script, "/project")
