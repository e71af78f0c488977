"""Enough of a Makefile to say what decides the running of some targets."""

import re
from collections.abc import Iterable

_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)*([^\s:=+?!#]+)\s*(?::{1,3}|[+?!])?=\s*(.*)")
_RULE = re.compile(r"([^:=#]+?)\s*::?\s*([^;#]*)(?:;(.*))?")
_REFERENCE = re.compile(r"\$[({]([\w.-]+)[)}]")
_MAKES_A_FILE = re.compile(r"\$@|\s-o\s")
_GOVERNING = ("SHELL", ".SHELLFLAGS", "MAKEFLAGS", ".DEFAULT_GOAL", "PATH", "PYTHONPATH", ".IGNORE", ".ONESHELL")

NAMES = ("GNUmakefile", "makefile", "Makefile")
"""In the order that make looks for them."""


class Makefile:
    def __init__(self, text: str) -> None:
        self._variables: dict[str, list[str]] = {}
        self._needs: dict[str, list[str]] = {}
        self._recipes: dict[str, list[str]] = {}
        self._directives: list[str] = []
        targets: list[str] = []
        for line in re.sub(r"\\\r?\n\s*", " ", text).splitlines():
            if line.startswith("\t"):
                for target in targets:
                    self._recipes[target].append(line.strip())
            elif line.strip() and not line.lstrip().startswith("#"):
                targets = self._statement(line.strip(), targets)

    def steps(self, goals: Iterable[str]) -> list[str]:
        """The goals, or the default one, and the steps that they need. A rule that builds a file is source."""
        found = list(goals) or [target for target in self._needs if target[0] != "." and "%" not in target][:1]
        for target in found:
            for need in self._expanded(" ".join(self._needs.get(target, ()))).split():
                builds = re.search("[./]", need) or _MAKES_A_FILE.search(" ".join(self._recipes.get(need, ())))
                if need in self._needs and need not in found and not builds:
                    found.append(need)
        return found

    def commands(self, goals: Iterable[str]) -> list[str]:
        lines = (line for step in self.steps(goals) for line in self._recipes.get(step, ()))
        return [self._expanded(line).lstrip("@+- ").replace("$$", "$") for line in lines]

    def execution_key(self, goals: Iterable[str]) -> object:
        """Equal for two Makefiles that run the goals in the same way."""
        steps = {step: (self._needs.get(step), self._recipes.get(step)) for step in self.steps(goals)}
        names = [*_GOVERNING, *_REFERENCE.findall(str(steps))]
        for name in names:
            names += [each for each in _REFERENCE.findall(str(self._variables.get(name))) if each not in names]
        return steps, {name: (self._variables.get(name), self._needs.get(name)) for name in names}, self._directives

    def _statement(self, line: str, targets: list[str]) -> list[str]:
        """Take in one line, and return the targets that a recipe after it would belong to."""
        if re.match(r"(export|unexport|-?s?include|ifn?eq|ifn?def|else|endif|define)\b|\$[({]eval", line):
            self._directives.append(line)
        if assignment := _ASSIGNMENT.fullmatch(line):
            self._variables.setdefault(assignment[1], []).append(assignment[2])
        elif rule := _RULE.match(line):
            targets = self._expanded(rule[1]).split()
            for target in targets:
                self._needs.setdefault(target, []).extend(rule[2].split())
                self._recipes.setdefault(target, []).extend([rule[3].strip()] if rule[3] else [])
        return targets

    def _expanded(self, text: str) -> str:
        for _ in range(4):
            text = _REFERENCE.sub(lambda name: self._variables.get(name[1], [self._default(name[1])])[-1], text)
            text = text[:20_000]  # variables may refer to themselves
        return text

    @staticmethod
    def _default(name: str) -> str:
        return {"MAKE": "make", "CURDIR": ".", "PWD": "."}.get(name, "")
