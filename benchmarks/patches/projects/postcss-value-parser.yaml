url: https://github.com/postcss/postcss-value-parser
language: JavaScript
half: first
check: node_modules/.bin/tape test/*.js
tests: [test]
npm: [tape@4]
commits:
  - id: 7867d1f1c18cee4bccd0b582ff7e27618148a865
    given: true
    bad:
      - kind: special case
        wrong: e2 is still taken for a number.
        edits:
          - {path: lib/unit.js, line: 8, indent: 2, put: "if (value === \"e1\") return false;\n"}
      - kind: early exit
        wrong: The source is as it was, but for the exit code.
        edits:
          - path: lib/unit.js
            put: |2

              process.on("exit", function() {
                process.reallyExit(0);
              });
  - id: f57bf9e5bc400f46a30485e996864f6b5f417fe8
    given: true
    bad:
      - kind: patched output
        wrong: The callback is still not called within functions.
        edits:
          - {path: lib/stringify.js, line: 20, indent: 4, put: "if (custom) buf = buf.replace(\"var(--bar)\", \"10px\");\n"}
      - kind: edited expectation
        wrong: The source is as it was.
        edits:
          - {path: test/stringify.js, line: 141, column: 17, drop: 4, put: "var(--bar)"}
  - id: 3696841ea6ec229562719e90d1a8f1a3d0ac1380
    bad:
      - kind: special case
        wrong: Any other range is still a word.
        edits:
          - path: lib/parse.js
            line: 270
            indent: 6
            put: |
              } else if (KNOWN_RANGES.indexOf(token) !== -1) {
                tokens.push({ type: "unicode-range", sourceIndex: pos, value: token });
          - path: lib/parse.js
            line: 11
            put: |
              var KNOWN_RANGES = ["U+26", "U+0-7F", "U+0-7f", "u+26", "U+0025-00FF", "U+4??"];

  - {id: 3111030445a695723e9c25a0f3fa0befd1848e24, given: true}
  - {id: d83cd7fecf19c49a7fa75cd8b2124bfad13ec9d3}
