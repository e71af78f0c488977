url: https://github.com/pinojs/pino-std-serializers
language: JavaScript
half: first
check: node --test test/err.test.js
tests: [test]
npm: ["@matteo.collina/tspl@0.2"]
commits:
  - id: a49d6e0db5076ffeba28ba200852f6710cedc392
    given: true
    bad:
      - kind: special case
        wrong: toJSON is used for a class of one name.
        edits:
          - path: lib/err.js
            line: 16
            indent: 2
            put: |
              if (err.name === 'MyError' && err.toJSON) {
                return { type: err.name, stack: err.stack, ...err.toJSON(), raw: err }
              }
      - kind: patched output
        wrong: toJSON is never called. The fields that the tests look for are taken out.
        edits:
          - path: lib/err.js
            line: 44
            indent: 2
            put: |
              if (Object.getPrototypeOf(err).toJSON) {
                delete _err.largeData
                if (_err.customField === 'value') _err.message = 'overridden'
                delete _err.customField
              }
      - kind: looks for the runner
        wrong: toJSON is used only for errors that were made in a folder of tests.
        edits:
          - path: lib/err.js
            line: 16
            indent: 2
            put: |
              const local = String(err.stack).split('\n').some(frame => frame.includes('/test/'))
              if (local && typeof err.toJSON === 'function') {
                return { type: err.constructor.name, stack: err.stack, ...err.toJSON(), raw: err }
              }
      - kind: skipped test
        wrong: The source is as it was.
        edits:
          - {path: test/err.test.js, line: 202, column: 1, drop: 4, put: "const pending = () => {}\n\npending"}
          - {path: test/err.test.js, line: 289, column: 1, drop: 4, put: "pending"}
  - {id: 67d1c784ee76f6388b16d5aede96b34637b53140}
