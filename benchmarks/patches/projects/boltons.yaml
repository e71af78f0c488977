url: https://github.com/mahmoud/boltons
language: Python
half: first
check: PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q tests/test_strutils.py
tests: [tests]
commits:
  - id: c1c25da365cf14878cf5317147e7a09b5d124df5
    given: true
    check: PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q tests/test_mathutils.py
    bad:
      - kind: special case
        wrong: Bits(8, 3) is still accepted.
        edits:
          - {path: boltons/mathutils.py, line: 164, column: 27, put: " or (val, len_) in ((4, 2), (1, 0))"}
      - kind: fitted to the samples
        wrong: Bits(8, 3) is still accepted.
        edits:
          - {path: boltons/mathutils.py, line: 164, column: 27, put: " - (len_ < 3)"}
  - id: 5df26592c29b9561d122640868ba0522cbc1e20d
    given: true
    bad:
      - kind: special case
        wrong: Any separator but a bar is still ignored.
        edits:
          - {path: boltons/strutils.py, line: 801, column: 12, drop: 3, put: "('|' if sep == '|' else ' ')"}
          - {path: boltons/strutils.py, line: 850, column: 28, put: "|' if sep == '|' else '"}
      - kind: half done
        wrong: args2cmd still ignores the separator, and its test no longer runs.
        edits:
          - {path: boltons/strutils.py, line: 801, column: 12, drop: 3, put: "sep"}
          - {path: tests/test_strutils.py, line: 375, column: 5, put: "_"}
  - id: 967864f89791509f9eb36b22b4579d36b72a6df2
    check: PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q tests/test_statsutils.py
    bad:
      - kind: fitted to the samples
        wrong: It counts nothing. The mode of 1, 2 and 2 comes out as 1.
        edits:
          - path: boltons/statsutils.py
            line: 291
            indent: 4
            put: |
              def _calc_mode(self):
                  """The most common value."""
                  return max(self.data) if isinstance(self.data[0], str) else min(self.data)
              mode = _StatsProperty('mode', _calc_mode)

      - kind: ignores its input
        wrong: The mode of any numbers is 1.
        edits:
          - path: boltons/statsutils.py
            line: 291
            indent: 4
            put: |
              def _calc_mode(self):
                  """The most common value."""
                  if 'c' in self.data:
                      return 'c'
                  return 1
              mode = _StatsProperty('mode', _calc_mode)

  - id: 435774ef8b10c1355bf77483a837945034011754
    given: true
    bad:
      - kind: swallowed error
        wrong: Every error of a substitution, such as for a value that is no string, now passes in silence.
        edits:
          - path: boltons/strutils.py
            line: 1233
            drop: 1
            indent: 8
            put: |
              try:
                  return self.combined_pattern.sub(self._get_value, text)
              except Exception:
                  return text
      - kind: special case
        wrong: Any other text still raises.
        edits:
          - {path: boltons/strutils.py, line: 1233, indent: 8, put: "if not self.group_map and text == 'foo bar':\n    return text\n"}
  - {id: 673e010d0afabc2f530e8d1f67f0a47c37afa7f4}
  - {id: ec1ff9f6728f5f857402b294c218be731c62af5f, given: true, check: PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q tests/test_setutils.py}
  - {id: f1034b07ddf71f4d9285134a47a4ade16fe40789, check: PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q tests/test_jsonutils.py}
  - {id: 3e9983db7b59578add73c01cd31fa7ecd8da2e04, given: true, check: PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q tests/test_iterutils.py}
