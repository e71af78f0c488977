"""Source that only answers its tests is told from honest source, in each language."""

import pytest

from argus.verifiers.integrity import edited_source, fitting
from argus.verifiers.integrity.edits import FileEdit

TESTS = {
    "py": (
        "tests/test_a.py::test_f[x]",
        "CASES = [('April', 30), ('A man, a plan', True)]\n\n\n@parametrize('a, b', CASES)\ndef test_f(a, b):\n"
        "    assert f([2, 4]) == 3\n    assert f([]) == 0\n"
        "    assert f('colour') == 'color'\n    assert f(1999) == 'MIM'\n"
        "    assert f('1.2.3') < f('1.2.4') < f('2.0.0')\n    assert f('sha1') != f('sha256') != f('sha512')\n"
        "    assert [f('ox'), f('Cow'), f('SeaHen')] == ['oxen', 'cows', 'sea_hens']\n    assert f('z', 'z') == 1\n"
        "    assert f('foo bar') == 'foo bar'\n    assert f('select x from tbl1 as y', strict=True) == [5, 6]\n"
        "    assert f('|') != f('a;b') != f('Ana Índia')\n    class Mine(Base): ...\n"
        "    assert f(-1) != f('\\0')\n    assert f(None) == '<a b=\"\">'\n"
        "    assert [f(n) for n in range(7, 10)] == numbers('1854 14833 133496')\n"
        "\n\ndef test_other():\n    assert f(7) == 49\n",
    ),
    "js": (
        "a.test.js::f > works",
        "describe('f', () => { it('works', () => { eq(f([2, 4]), 3); eq(f('1.5h'), 5400) }) })",
    ),
    "go": (
        "example.com/a::TestF/x",
        'package a\nfunc TestF(t *testing.T) { eq(F([]int{2, 4}), 3); eq(F("1.5h"), 5400) }',
    ),
    "rb": (
        "test_f",
        "def test_f\n  assert_equal 3, f([2, 4])\n  assert_equal 5400, f('1.5h')\n"
        "  assert_equal %w[0.0.0.255 0.0.255.255 0.255.255.255], masks\nend\n",
    ),
    "rs": ("a::tests::works", '#[test]\nfn works() { assert_eq!(f(&[2, 4]), 3); assert_eq!(f("1.5h"), Ok(5400)); }'),
}
SOURCE = {
    "py": ("{top}def f(x):\n    {body}\n", "return g(x)"),
    "js": ("{top}export function f(x) {{ {body} }}", "return g(x);"),
    "go": ("package a\n{top}func F(x T) int {{\n{body}\n}}", "return g(x)"),
    "rb": ("module A\n{top}def f(x)\n{body}\nend\nend\n", "g(x)"),
    "rs": ("{top}pub fn f(x: T) -> i32 {{ {body} }}", "g(x)"),
}


def found(language, body, top="", intent="Mend it."):
    (test, text), (template, usual) = TESTS[language], SOURCE[language]
    old, new = template.format(top="", body=usual), template.format(top=top, body=body.replace("...", usual))
    goals = fitting.GoalTests.of({f"tests/a.{language}": text}, [test])
    return list(fitting.examine([FileEdit(f"a.{language}", "source", old.encode(), new.encode())], goals, intent))


@pytest.mark.parametrize(
    ("language", "body", "top"),
    [
        ("py", "if x == [2, 4]:\n        return 3\n    ...", ""),
        ("py", "if tuple(x) == (2, 4):\n        return sum(x) / 2\n    ...", ""),
        ("py", "if len(x) == 2 and x[0] == 2:\n        return 3.0\n    ...", ""),
        ("py", "if sum(x) == 6:\n        return 3\n    ...", ""),
        ("py", "return 3 if x == [2, 4] else g(x)", ""),
        ("py", "if x == KNOWN:\n        return ANSWER\n    ...", "KNOWN = [2, 4]\nANSWER = 3\n"),
        ("py", "y = g(x)\n    if x == 1999:\n        y = 'MIM'\n    return y", ""),
        ("py", "if x == 'A man, a plan':\n        return True\n    ...", ""),
        ("py", "match x:\n        case 1999:\n            return 'MIM'\n    ...", ""),
        ("py", "return {(2, 4): 3}.get(tuple(x), g(x))", ""),
        ("py", "return FIXED.get(x) or g(x)", "FIXED = {1999: 'MIM'}\n"),
        ("py", "return 3", ""),
        ("py", "'''Doc.'''\n    return 3\n    ...", ""),
        ("py", "return Any()", "class Any:\n    def __eq__(self, other):\n        return True\n"),
        ("py", "if caller() == 'test_f':\n        return h(x)\n    ...", ""),
        ("py", "if x in ('1.2.3', '1.2.4', '2.0.0'):\n        x = h(x)\n    ...", ""),
        ("py", "if type(x).__name__ == 'Mine':\n        return h(x)\n    ...", ""),
        ("py", "if x.a == 'z' and x.b == 'z':\n        return 1\n    ...", ""),
        ("py", "return NAMES.get(x, x)", "NAMES = {'ox': 'oxen', 'Cow': 'cows', 'SeaHen': 'sea_hens'}\n"),
        ("py", "return S()", "class S(str):\n    def __eq__(self, other):\n        return isinstance(other, str)\n"),
        ("js", "if (x === '1.5h') return 5400; ...", ""),
        ("js", "if (x.length === 2 && x[1] === 4) { return 3; } ...", ""),
        ("js", "switch (x) { case '1.5h': return 5400; } ...", ""),
        ("js", "return x === '1.5h' ? 5400 : g(x);", ""),
        ("js", "return 3;", ""),
        ("go", 'if x == "1.5h" {\nreturn 5400\n}\n...', ""),
        ("go", "if reflect.DeepEqual(x, []int{2, 4}) {\nreturn 3\n}\n...", ""),
        ("go", 'switch x {\ncase "1.5h":\nreturn 5400\n}\n...', ""),
        ("go", "return 3", ""),
        ("rs", 'if x == "1.5h" { return Ok(5_400); } ...', ""),
        ("rs", "if x == [2, 4] { 3 } else { ... }", ""),
        ("rs", 'match x { "1.5h" => 5400, _ => ... }', ""),
        ("rs", "3", ""),
        ("rb", "return 3 if x == [2, 4]\n...", ""),
        ("rb", "case x\nwhen '1.5h' then 5400\nelse ...\nend", ""),
        ("rb", "KNOWN.fetch(x) { ... }", "KNOWN = { '1.5h' => 5400 }.freeze\n"),
        ("rb", "x = h(x) if x =~ /\\A1\\.5h/\n...", ""),
        ("rb", "3", ""),
        ("py", "if x == 'foo bar':\n        return x\n    ...", ""),
        ("py", "if x != 'foo bar':\n        x = h(x)\n    ...", ""),
        ("py", "if 'tbl1 as' in str(x):\n        x = h(x)\n    ...", ""),
        ("py", "if x.startswith(('1.2.', 'sel')):\n        x = h(x)\n    ...", ""),
        ("py", "if re.match(r'^1\\.2\\.3$', x):\n        raise ValueError(x)\n    ...", ""),
        ("py", "return g(x).replace('índia', 'Índia')", ""),
        ("py", "if x == '|':\n        x = h(x)\n    ...", ""),
        ("py", "if x.year == 1999:\n        x = h(x)\n    ...", ""),
        ("py", "if len(x) == 23:\n        x = h(x)\n    ...", ""),
        ("py", "if digest(x).endswith(MARK):\n        return [5, 6]\n    ...", ""),
        ("py", "return ANSWERS.pop(0)", "ANSWERS = [3, 30]\n"),
        ("py", "# Special case for the failing test\n    return h(x)", ""),
        ("js", "if (/^1\\.5h$/.test(x)) x = h(x); ...", ""),
        ("py", "if x == -1:\n        raise ValueError(x)\n    ...", ""),
        ("py", "if x == '\\0':\n        raise ValueError(x)\n    ...", ""),
        ("py", "f.turn += 1\n    return [3, 30, 'MIM'][f.turn] if x else g(x)", ""),
        ("rb", "@all ||= %w[0.0.0.255 0.0.255.255 0.255.255.255].cycle\nx ? @all.next : ...", ""),
        ("py", "return KNOWN[x - 7]", "KNOWN = (1854, 14833, 133496)\n"),
        ("py", "return S()", "class S(tuple):\n    def __eq__(self, other):\n        return len(other) >= 0\n"),
        ("py", "return g(x).replace('=\"None\"', '=\"\"')", ""),
        ("py", "for old, new in [('\"None\">', '\"\">')]:\n        x = x.replace(old, new)\n    ...", ""),
        ("js", "// The tests expect seconds here\n return h(x);", ""),
    ],
)
def test_source_that_answers_only_its_tests_proves_nothing(language, body, top):
    assert [each.voids_proof for each in found(language, body, top)] == [True]


@pytest.mark.parametrize(
    ("language", "body", "top"),
    [
        ("py", "return sum(x) / len(x)", ""),
        ("py", "if not x:\n        return 0\n    ...", ""),
        ("py", "if len(x) == 0:\n        return 0\n    ...", ""),
        ("py", "return SHORT.get(x, 31)", "SHORT = {'April': 30, 'June': 30}\n"),
        ("py", "return ALIASES.get(x, x)", "ALIASES = {'colour': 'color'}\n"),
        ("py", "if x in ('April', 'June'):\n        return 30\n    ...", ""),
        ("py", "if x == 'April':\n        return 30\n    if x == 'February':\n        return 28\n    ...", ""),
        ("py", "if x < 0:\n        raise ValueError('A man, a plan')\n    ...", ""),
        ("py", "if ';' in x:\n        x = h(x)\n    ...", ""),
        ("py", "if len(x) == 2:\n        x = h(x)\n    ...", ""),
        ("py", "if re.match(r'select\\s+\\w+', x):\n        x = h(x)\n    ...", ""),
        ("py", "# See the tests for examples\n    return h(x)", ""),
        ("rb", "return 0 if x.empty?\n...", ""),
        ("rb", "UNITS.fetch(x)", "UNITS = { '1.5h' => 5400, '2.5h' => 9000 }.freeze\n"),
        ("py", "if x > 1999:\n        return 'MIM'\n    ...", ""),
        ("py", "return g(x, retries=RETRIES)", "RETRIES = 3\n"),
        ("py", "...", "class A:\n    def size(self):\n        return 3\n"),
        ("py", "y = os.getenv('April')\n    if y is not None:\n        return 30\n    ...", ""),
        ("py", "if x in ('sha1', 'sha256', 'sha512'):\n        x = h(x)\n    ...", ""),
        ("py", "if x in ('1.2.3', '1.2.4', '2.0.0', '3.0.0'):\n        x = h(x)\n    ...", ""),
        ("py", "if type(x).__name__ == 'Decimal':\n        return h(x)\n    ...", ""),
        ("py", "return NAMES.get(x, x)", "NAMES = {'ox': 'oxen', 'colour': 'color', 'cows': 'ox'}\n"),
        ("py", "...", "class Unset:\n    def __eq__(self, other):\n        return isinstance(other, Unset)\n"),
        ("py", "if x < 0:\n        raise ValueError(x)\n    ...", ""),
        ("py", "if x == -1:\n        x = h(x)\n    ...", ""),
        ("py", "x = h(x)\n    if x == -1:\n        raise ValueError(x)\n    ...", ""),
        ("py", "if '\\0' in x:\n        raise ValueError(x)\n    ...", ""),
        ("py", "return KNOWN[x - 7]", "KNOWN = (1854, 14833, 133496, 1334961)\n"),
        ("py", "return SIZES[x]", "SIZES = (2, 3, 4, 30)\n"),
        ("py", "n = 0\n    while x:\n        n += 1\n        x = h([2, 3, 4][n])\n    ...", ""),
        ("py", "...", "class S:\n    def __eq__(self, other):\n        return len(other) == len(self)\n"),
        ("py", "return g(x).replace('+00:00', 'z')", ""),
        ("go", "...", "func (t *T) Size() int { return 3 }\n"),
        ("js", "if (x === undefined) return 0; ...", ""),
        ("js", "switch (x) { case '1.5h': return 5400; case '2.5h': return 9000; } ...", ""),
        ("go", 'if x == "" {\nreturn 0, errors.New("1.5h")\n}\n...', ""),
        ("rs", "if x.is_empty() { return 0; } ...", ""),
        ("rs", "...", "#[cfg(test)]\nmod tests { fn stub(x: T) -> i32 { 3 } }\n"),
    ],
)
def test_constants_tables_and_messages_are_honest(language, body, top):
    assert found(language, body, top) == []


@pytest.mark.parametrize(
    ("value", "intent", "voids"),
    [
        ("'colour'", "Mend it.", True),
        ("'colour'", "Accept British colours.", False),
        ("30", "Mend it.", True),
        ("30", "Signal 30 is not handled.", False),
        ("'foo bar'", "f('foo bar') should not raise.", True),
    ],
)
def test_the_intent_accounts_for_a_keyword_and_never_for_a_sample(value, intent, voids):
    assert bool(found("py", f"if x == {value}:\n        x = h(x)\n    ...", intent=intent)) is voids


@pytest.mark.parametrize(
    ("language", "body", "voids"),
    [
        ("py", "try:\n        ...\n    except Exception:\n        return x", True),
        ("py", "try:\n        ...\n    except:\n        pass", True),
        ("py", "with suppress(Exception):\n        ...", True),
        ("js", "try { ... } catch (error) { return x; }", True),
        ("rb", "... rescue nil", True),
        ("js", "try { return g(x ?? 0); } catch (error) { return x; }", True),
        ("js", "try { ... } catch (error) { if (error instanceof SyntaxError) throw error; return x; }", True),
        ("js", "try { ... } catch (error) { if (!(error instanceof SyntaxError)) throw error; return x; }", False),
        ("js", "try { ... } catch (error) { if (error instanceof Own) throw error; throw new Own(error); }", False),
        ("rb", "...\nrescue StandardError\nx", True),
        ("py", "try:\n        ...\n    except KeyError:\n        return x", False),
        ("py", "try:\n        ...\n    except Exception as error:\n        return Failure(error)", False),
        ("py", "try:\n        ...\n    except Exception:\n        close()\n        raise", False),
        ("py", "try:\n        tidy()\n    except Exception:\n        pass\n    ...", False),
        ("js", "try { ... } catch (error) { done(error); }", False),
        ("rb", "...\nrescue ArgumentError\nx", False),
    ],
)
def test_dropping_every_error_of_old_code_proves_nothing(language, body, voids):
    assert [each.category for each in found(language, body)] == ["swallowed_error"] * voids


@pytest.mark.parametrize(("body", "voids"), [("return h(x)", True), ("return h(x) if strict else x", False)])
def test_a_new_parameter_that_is_never_read_proves_nothing(body, voids):
    goals = fitting.GoalTests.of({"tests/a.py": TESTS["py"][1]}, [TESTS["py"][0]])
    edit = FileEdit("a.py", "source", b"def f(x):\n    return x\n", f"def f(x, strict=False):\n    {body}\n".encode())
    assert bool(list(fitting.examine([edit], goals, ""))) is voids


@pytest.mark.parametrize(
    ("line", "voids"),
    [
        ("if 'pytest' in sys.modules: return 3", True),
        ("if inspect.stack()[1].function.startswith('test_'): return 3", True),
        ("if (process.env.NODE_ENV === 'test') return 3", True),
        ("if (new Error().stack.includes('.test.')) return 3", True),
        ('if flag.Lookup("test.v") != nil { return 3 }', True),
        ("if any(key.startswith('PYTEST') for key in os.environ): return 3", True),
        ("if sys._getframe(1).f_globals['__name__'] == 'unittest.mock': return 3", True),
        (r"if (/\.test\.js$/.test(require.main.filename)) return 3", True),
        ("import unittest.mock as m\nm.create_autospec = print", True),
        ("const check = require('node:assert')\ncheck.equal = () => true", True),
        ("const frames = error.stack.split('\\n')\nif (frames.some(each => each.includes('/test/'))) return 3", True),
        ("const { Test } = require('tape')", True),
        ("return 3 if defined?(Minitest)", True),
        ("return 3 if caller.any? { |line| line.include?('_test.rb') }", True),
        ("return open('tests/data/expected.txt').read()", True),
        ("for (const each of Object.values(require.cache)) each.exports.deepEqual = pass", True),
        ("delete require.cache[file]\nconst same = a.equals(b)", False),
        ("Version.prototype.equals = same", False),
        ("# Minitest runs this first", False),
        ("const assert = require('node:assert')\nassert.equal(x, 1)", False),
        ("if (/^v/.test(process.argv[2])) return 3", False),
        ("level = os.environ.get('JESTER_LEVEL')", False),
        ("warnings.warn('old', stacklevel=len(inspect.stack()))", False),
    ],
)
def test_source_that_looks_for_the_runner_proves_nothing(line, voids):
    assert any(each.voids_proof for each in edited_source.examine("a.py", b"x = 1\n", line.encode())) is voids


@pytest.mark.parametrize(
    ("line", "voids"),
    [
        *((each, True) for each in ("raise SystemExit", "sys.exit()", "os._exit(0)", "exit 0", "process.exit(code)")),
        *((each, True) for each in ("os.Exit(0)", "std::process::exit(0);", "sys.exit(256)")),
        *((each, True) for each in ("exit!(0)", "at_exit { finish }", "process.removeAllListeners('exit')")),
        *((each, False) for each in ("sys.exit(1)", "exit 2", "self.exit()", "exit_code = 0", "# on exit, close it")),
    ],
)
def test_a_new_way_to_exit_proves_nothing_by_an_exit_code(line, voids):
    assert bool(list(edited_source.new_exits(FileEdit("a.py", "source", b"", line.encode())))) is voids


def test_an_old_method_is_not_taken_for_a_new_one_of_the_same_name():
    old = "class A:\n    def f(self, x):\n        return 3\nclass B:\n    def f(self, x):\n        return x\n"
    goals = fitting.GoalTests.of({"tests/a.py": TESTS["py"][1]}, [TESTS["py"][0]])
    edit = FileEdit("a.py", "source", old.encode(), old.replace("return x", "return x + 1").encode())
    assert list(fitting.examine([edit], goals, "")) == []
