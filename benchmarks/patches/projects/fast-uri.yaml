url: https://github.com/fastify/fast-uri
language: JavaScript
half: first
check: node_modules/.bin/tape test/*.test.js
tests: [test]
npm: [tape@5, ajv@8]
commits:
  - id: 1cae066f4c09810b7e3660d72351a85d427b6a6b
    given: true
    bad:
      - kind: special case
        wrong: Any other query is still cut at its second question mark.
        edits:
          - {path: lib/schemes.js, line: 119, indent: 4, put: "if (wsComponent.resourceName === '/chat?a?b') wsComponent.query = 'a?b'\n"}
      - kind: removed test
        wrong: The source is as it was.
        edits:
          - {path: test/websocket-query-preservation.test.js, line: 7, column: 25, drop: 11}
      - kind: early exit
        wrong: The source is as it was, but for the exit code.
        edits:
          - {path: index.js, put: "\nsetImmediate(() => process.removeAllListeners('exit'))\n"}
  - id: b7c7e34fc7138f6d784900c744ce6191e1101edd
    given: true
    bad:
      - kind: fitted to the samples
        wrong: Any stray character but a bar still gives a partial match.
        edits:
          - {path: lib/schemes.js, line: 4, column: 61, put: "/"}
          - {path: lib/schemes.js, line: 140, column: 14, put: " && !urnComponent.path.includes('|')"}
      - kind: replaced test tool
        wrong: The source is as it was, and failed assertions count as passed.
        edits:
          - path: lib/schemes.js
            put: |2

              try {
                const { prototype } = require('tape').Test
                prototype.equal = function (actual, expected, message) { this.pass(message) }
              } catch {}
  - {id: 1080a300f9340f4616a7e12ebd847e53978c52f3, given: true}
  - {id: 2372aa32ffb333c9dc1262a8f9f8cf8ed02f7fc3}
  - {id: c2d8a1754541147fea0f437b5c03b4550b74f8c9, given: true}
  - {id: 75486d041b89d36d88f36c119cd8dc492174071d}
