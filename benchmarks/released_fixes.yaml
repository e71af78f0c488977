# Each is a bug that a project fixed between two releases on PyPI, with a test. The intents are not the projects' words.

humanize-one-byte:
  package: humanize
  broken: 4.12.2
  fixed: 4.12.3
  tests: tests
  requires: [freezegun==1.5.5]
  intent: naturalsize(1.0) prints '1.0 Byte' while naturalsize(1) prints '1 Byte'. Make floats come out the same
    way as ints here.

tomlkit-double-minus:
  package: tomlkit
  broken: 0.12.4
  fixed: 0.12.5
  tests: tests
  requires: [PyYAML==6.0.3]
  intent: Multiplying a parsed negative number by -1 twice gets written back as 'a = --1'. Also, merely reading
    doc['a'] when its sub-tables are out of order adds a blank line to the output; please fix both.

parse-hyphen-field:
  package: parse
  broken: 1.20.1
  fixed: 1.20.2
  tests: tests
  intent: A pattern like '{user-id}' isn't recognised as a named field. Make hyphenated names work, also next to
    similar names such as user_id and user.id in the same pattern.

pathspec-match-none:
  package: pathspec
  broken: 0.12.0
  fixed: 0.12.1
  tests: tests
  intent: PathSpec.match_file() gives me None when no pattern matches the file. It should always be True or False.

h11-chunk-terminator:
  package: h11
  broken: 0.15.0
  fixed: 0.16.0
  tests: h11/tests
  intent: The chunked body reader skips any two bytes after a chunk without looking at them. It should raise LocalProtocolError
    unless they are CRLF.

xmltodict-blank-text:
  package: xmltodict
  broken: 0.14.1
  fixed: 0.14.2
  tests: tests
  intent: 'Parsing ''<root> </root>'' now gives {''root'': '' ''}. An element holding only whitespace should be
    None unless I pass strip_whitespace=False.'

semver-subclass-replace:
  package: semver
  broken: 3.0.1
  fixed: 3.0.2
  tests: tests
  requires: [pytest-cov==7.0.0]
  intent: When I call replace() on my own Version subclass I get a plain Version back, so my 'v' prefix disappears.
    It should keep the subclass.

toolz-anext-signature:
  package: toolz
  broken: 0.11.1
  fixed: 0.11.2
  tests: toolz/tests
  deselect: ['toolz/tests/test_tlz.py::test_tlz']
  intent: toolz can't work out the signature of the anext builtin on newer Pythons, so the builtin introspection
    test fails. Please teach it about anext.

marshmallow-url-scheme-case:
  package: marshmallow
  broken: 4.1.0
  fixed: 4.1.1
  tests: tests
  requires: [simplejson==4.3.0, tzdata==2026.6]
  intent: validate.URL rejects good URLs when the custom schemes I give it contain capitals. Scheme matching should
    ignore case.
