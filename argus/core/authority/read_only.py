"""Which commands only read. One that is not known to is taken to write."""

import re
from collections.abc import Callable, Sequence

from argus.core.authority.shell import Word, simple_commands

_WITH_ANY_ARGUMENTS = re.compile(
    r"basename|cat|cd|cmp|column|comm|cut|df|diff|dirname|du|echo|[ef]?grep|false|head|id|jq|ls|md5sum|nl|od|pwd"
    r"|readlink|realpath|rev|sha(1|256)sum|stat|tac|tail|tr|true|uname|wc|which|whoami"
)
_WRITING_OPTIONS = {
    "file": re.compile(r"-\w*C|--co"),
    "find": re.compile(r"-(exec|ok|delete|fprint|fls)"),
    "rg": re.compile(r"--(pre|hostname-bin)"),
    "sort": re.compile(r"-\w*o|--(o|co)"),
    "tree": re.compile(r"-\w*[oR]"),
}
"""Each is matched at the start of a word, so that it covers clusters and abbreviations."""
_GIT_READS = re.compile(
    r"blame|cat-file|describe|diff|grep|log|ls-files|ls-tree|merge-base|rev-list|rev-parse|shortlog|show|show-ref|status"
)
_GIT_WRITING_OPTIONS = re.compile(r"--(ou|op|he)|-\w*O")
_GIT_LISTINGS = re.compile(
    r"branch( (-[arv]+|--all|--list|--remotes|--show-current))*|tag( -l| --list)?|remote( -v)?|stash list"
)


def reading_programs(script: str, folder: str) -> set[str]:
    """The programs that a script runs, if it changes nothing. Otherwise none. It starts in `folder`."""
    commands = simple_commands(script)
    moves = any(words[0].text == "cd" and [word.text for word in words[1:]] != [folder] for words in commands)
    programs = {words[0].text for words in commands}
    # Git runs programs that a repository's configuration names, and any folder can be made to look like a repository.
    return programs if all(map(_only_reads, commands)) and not (moves and "git" in programs) else set()


def _only_reads(words: Sequence[Word]) -> bool:
    program, arguments = words[0].text, [word.text for word in words[1:]]
    if _WITH_ANY_ARGUMENTS.fullmatch(program):
        return True
    patterns = [word.text for word in words[1:] if word.is_pattern]
    if any(pattern[0] in "*?[-" for pattern in patterns):  # a file may be named like an option
        return False
    if program in _WRITING_OPTIONS:
        return not any(map(_WRITING_OPTIONS[program].match, arguments))
    return program in _BY_FORM and _BY_FORM[program](arguments) and not (patterns and program == "uniq")


def _git(arguments: list[str]) -> bool:
    arguments = arguments[arguments[:1] == ["--no-pager"] :]
    if arguments and _GIT_READS.fullmatch(arguments[0]):
        return not any(map(_GIT_WRITING_OPTIONS.match, arguments))
    return bool(_GIT_LISTINGS.fullmatch(" ".join(arguments)))


def _sed(arguments: list[str]) -> bool:
    """Only `sed -n 10,20p FILE`, since a script can write files and run commands."""
    prints = arguments[:1] == ["-n"] and re.fullmatch(r"(\d+(,(\d+|\$))?p;?)+", "".join(arguments[1:2]))
    return bool(prints) and not any(each.startswith("-") for each in arguments[2:])


def _uniq(arguments: list[str]) -> bool:
    """A second file is its output."""
    return all(re.fullmatch(r"-[cdiu]+", each) for each in arguments[:-1])


_BY_FORM: dict[str, Callable[[list[str]], bool]] = {"git": _git, "sed": _sed, "uniq": _uniq}
