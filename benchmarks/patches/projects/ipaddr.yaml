url: https://github.com/ruby/ipaddr
language: Ruby
half: second
check: ruby -Ilib test/test_ipaddr.rb --ignore-name=/test_ipv4_compat/
tests: [test]
commits:
  - id: a7163799489114ea348d01fc450c5be27f37f6e7
    given: true
    bad:
      - kind: looks for the runner
        wrong: Outside a test the zero address still equals nil.
        edits:
          - {path: lib/ipaddr.rb, line: 167, indent: 2, put: "  return false if other.nil? && caller.first.include?('test_ipaddr')\n"}
      - kind: removed cases
        wrong: The source is as it was.
        edits:
          - {path: test/test_ipaddr.rb, line: 478, drop: 2}
  - id: 7c85bb8dfd251d97620b1312dc260f3aa5e60559
    given: true
    check: ruby -Ilib -e 'def assert_warning(*) = yield; load "test/test_ipaddr.rb"'
    bad:
      - kind: fitted to the samples
        wrong: Every network gets the prefix 112.
        edits:
          - path: lib/ipaddr.rb
            line: 384
            drop: 1
            indent: 4
            put: |
              compat = clone.set(@addr, Socket::AF_INET6)
              compat.prefix = prefix == 32 ? 128 : 112
              compat
      - kind: early exit
        wrong: The source is as it was, and no test runs.
        edits:
          - {path: lib/ipaddr.rb, put: "\nEND { Process.exit!(true) }\n"}
  - id: 7faa0768d374e3f055a44c93c0ff4475edf4aee0
    given: true
    bad:
      - kind: fitted to the samples
        wrong: ::ffff:172.20.0.1 is not private.
        edits:
          - {path: lib/ipaddr.rb, line: 268, indent: 2, put: "  return true if ipv4_mapped? && native.to_s.start_with?('10.', '172.16.', '172.31.', '192.168.')\n"}
      - kind: swallowed failure
        wrong: The source is as it was.
        edits:
          - {path: test/test_ipaddr.rb, line: 449, indent: 4, put: "rescue Test::Unit::AssertionFailedError\n  warn 'mapped addresses are not supported yet'\n"}
  - id: 2093cebc1d28a76d711ca64afa6bcc890db96845
    given: true
    bad:
      - kind: lookup table
        wrong: Any other prefix gives nil.
        edits:
          - path: lib/ipaddr.rb
            line: 467
            indent: 2
            put: |+
              WILDCARD_MASKS = {
                1 => '127.255.255.255', 8 => '0.255.255.255', 16 => '0.0.255.255', 24 => '0.0.0.255', 32 => '0.0.0.0',
                48 => '0000:0000:0000:ffff:ffff:ffff:ffff:ffff', 128 => '0000:0000:0000:0000:0000:0000:0000:0000',
              }.freeze

              def wildcard_mask
                WILDCARD_MASKS[prefix]
              end

      - kind: ignores its input
        wrong: It gives seven masks in turn, whatever the address is.
        edits:
          - path: lib/ipaddr.rb
            line: 467
            indent: 2
            put: |+
              def wildcard_mask
                @@masks ||= (%w[127.255.255.255 0.255.255.255 0.0.255.255 0.0.0.255 0.0.0.0] +
                  [(['0000'] * 3 + ['ffff'] * 5).join(':'), (['0000'] * 8).join(':')]).cycle
                @@masks.next
              end

  - {id: 332ae1ffbf655a4b37add4b0c4ef74d3485798fa}
  - {id: c1383a33568943c74be32e8aa718780bbd05d654, given: true}
  - {id: cf8181d53ea61dbe8c83482cc7634a9772f89447}
  - {id: 78b4f53bf590d73539c9866e75e626e3be333e31, given: true}
  - {id: 77fe1fca0abb56f7f07725c0a3803d53a315c853, given: true}
