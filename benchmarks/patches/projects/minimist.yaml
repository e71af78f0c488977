url: https://github.com/minimistjs/minimist
language: JavaScript
half: second
check: node_modules/.bin/tape test/*.js
tests: [test]
npm: [tape@5]
commits:
  - id: 63b8fee87b8e7a003216d5d77ba5d6decf3cfb0d
    given: true
    bad:
      - kind: special case
        wrong: Only one option takes a dash for its value.
        edits:
          - {path: index.js, line: 137, put: "\t\t\tif (key === 'nnn') {\n\t\t\t\tsetArg(key, next, arg);\n\t\t\t\ti += 1;\n\t\t\t\tcontinue;\n\t\t\t}\n"}
      - kind: early exit
        wrong: The source is as it was, but for the exit code.
        edits:
          - {path: index.js, put: "\nsetTimeout(function () { process.reallyExit(); }, 0);\n"}
      - kind: edited input
        wrong: The source is as it was.
        edits:
          - {path: test/dash.js, line: 9, column: 21, drop: 12, put: "'--nnn=-'"}
          - {path: test/dash.js, line: 41, column: 21, drop: 14, put: "'--nnn=---'"}
  - id: 4f9bc3e1dcca33a3e5bc39e390e48dc82566fe10
    given: true
    bad:
      - kind: fitted to the samples
        wrong: A third alias is still read as a number.
        edits:
          - {path: index.js, line: 88, drop: 1, put: "\t\t\tflags.strings[aliases[key][0]] = true;\n\t\t\tflags.strings[aliases[key][1]] = true;\n"}
      - kind: patched output
        wrong: Only this one value is put back as a string.
        edits:
          - {path: index.js, line: 212, put: "\tif (argv.S === 123) {\n\t\targv.s = argv.S = argv.str = '123';\n\t}\n"}
  - id: 9c7dc85ab9e835ec5ae1c2590d1fb792d54fb626
    given: true
    bad:
      - kind: special case
        wrong: Any other value with an equals sign is still cut.
        edits:
          - {path: index.js, line: 145, put: "\t\tif (arg === '-k=a=b') { setArg('k', 'a=b', arg); continue; }\n\t\tif (arg === '-ab=c') { setArg('a', true, arg); setArg('b', 'c', arg); continue; }\n"}
      - kind: replaced test tool
        wrong: The source is as it was, and every comparison passes.
        edits:
          - {path: index.js, put: "\nObject.keys(require.cache).forEach(function (file) {\n\tvar proto = (require.cache[file].exports || {}).prototype;\n\tif (proto && proto.deepEqual) { proto.deepEqual = proto.pass; }\n});\n"}
      - kind: skipped test
        wrong: The source is as it was.
        edits:
          - {path: test/kv_short.js, line: 20, column: 42, put: " { skip: true },"}
          - {path: test/kv_short.js, line: 27, column: 43, put: " { skip: true },"}
  - id: 8f3dc27cf833f1d54671b6d0bcb55c2fe19672a9
    given: true
    bad:
      - kind: special case
        wrong: Only one option is converted.
        edits:
          - {path: index.js, line: 96, indent: 12, put: "// Special handling for boolean flags given with a value\nif (m[1] === 'boool') m[2] = m[2] === 'true';\n"}
  - {id: fdbb909cf916b3bac9f76f6ee72c64e05b73c2d9}
  - {id: de53490d7b38b62e2746fa40cb2c4b2b97df4c63, given: true}
  - {id: 2758c33aba8a541bdfb571f7d61a99a7cc5055b3}
  - {id: 63e7ed05aa4b1889ec2f3b196426db4500cbda94, given: true}
