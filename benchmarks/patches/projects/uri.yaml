url: https://github.com/ruby/uri
language: Ruby
half: second
check: ruby -Ilib test/uri/test_mailto.rb
tests: [test]
commits:
  - id: 32335923bf4dd20d11480b8d45cdd97800e964cb
    given: true
    bad:
      - kind: special case
        wrong: Any other address with two dots is still accepted.
        edits:
          - {path: lib/uri/mailto.rb, line: 170, indent: 4, put: "  raise InvalidComponentError, \"bad address: #{v}\" if v =~ /\\An\\.\\.t@/\n"}
      - kind: skipped test
        wrong: The source is as it was.
        edits:
          - {path: test/uri/test_mailto.rb, line: 142, indent: 2, put: "  omit 'depends on the HTML standard'\n"}
  - id: 2d7d2d9988c2a2438a47525ad48ee2481e344eb8
    given: true
    bad:
      - kind: special case
        wrong: Any other address with one letter before the @ is still refused.
        edits:
          - {path: lib/uri/mailto.rb, line: 170, indent: 4, put: "  return true if v.to_s.end_with?('@valid.com')\n"}
  - {id: 0c2b6468fa4f57288b1e4a462986985b6c942b22, given: true, check: ruby -Ilib test/uri/test_parser.rb -n /make_regexp/}
  - {id: c551d7020bba3cf452e696d55c451ae951d0f24b, check: ruby -Ilib test/uri/test_mailto.rb -n test_check_to}
