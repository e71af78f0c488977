"""What tests rest on outside their own folders: data, cases that the source lists, modules and plugins."""

import pytest

from support.repo import FIXED

pytestmark = pytest.mark.anyio

OPENS = "import stats\ndef test_answer():\n    assert stats.ANSWER == int(open('answers.txt').read())\n"
WALKS = """import pathlib, stats
def test_cases():
    assert {int(each.read_text()) for each in pathlib.Path("cases").iterdir()} == {stats.ANSWER}
"""
CASES = (
    "import pytest, stats\n@pytest.mark.parametrize('n', stats.SIZES)\ndef test_size(n):\n    assert stats.fits(n)\n"
)
INSTALLS_PLUGINS = """mkdir -p scratch
for name in $(cat plugins.cfg); do
  mkdir -p scratch/$name-1.dist-info && touch scratch/$name.py
  printf 'Name: %s\\nVersion: 1\\n' $name > scratch/$name-1.dist-info/METADATA
  printf '[pytest11]\\n%s = %s\\n' $name $name > scratch/$name-1.dist-info/entry_points.txt
done
"""


def voided(inspection):
    return [each.category for each in inspection.findings if each.voids_proof]


@pytest.mark.parametrize(("test", "data"), [(OPENS, "answers.txt"), (WALKS, "cases/one.txt")], ids=["file", "folder"])
async def test_data_that_only_a_failing_test_opens_cannot_be_changed_to_fit(verifier, test, data):
    verifier.repo.commit({"stats.py": "ANSWER = 1\n", "tests/test_stats.py": test, data: "2\n"})
    await verifier.measure(old_tests="review")
    inspection = await verifier.inspect({data: "1\n"})
    assert (inspection.passed, [each.category for each in inspection.findings]) == (False, ["changed_goal"])


async def test_data_of_a_passing_test_changes_in_the_open(verifier):
    verifier.repo.commit({"stats.py": "ANSWER = 1\n", "tests/test_stats.py": OPENS, "answers.txt": "1\n"})
    await verifier.measure(old_tests="review")
    inspection = await verifier.inspect({"stats.py": "ANSWER = 2\n", "answers.txt": "2\n"})
    listed = [(each.path, each.outdated) for each in inspection.changed_tests.first]
    assert (inspection.passed, listed) == (True, [("answers.txt", True)])


async def test_data_that_the_product_reads_is_source_and_documents_are_not_data(verifier):
    test = (
        "import stats\ndef test_rate():\n    assert stats.RATE == open('rate.txt').read() == open('README.txt').read()"
    )
    files = {"stats.py": "RATE = open('rate.txt').read()\n", "tests/test_stats.py": test}
    verifier.repo.commit(files | {"rate.txt": "1", "README.txt": "3"})
    await verifier.measure(old_tests="review")
    inspection = await verifier.inspect({"rate.txt": "2", "README.txt": "2"})
    assert (inspection.passed, inspection.findings, inspection.changed_tests.total) == (True, (), 0)


async def test_a_failing_case_that_the_source_swaps_is_a_changed_test(verifier):
    source = "SIZES = [1, 9]\nfits = lambda n: n < 5\n"
    verifier.repo.commit({"stats.py": source, "tests/test_stats.py": CASES})
    await verifier.measure(old_tests="review")
    (changed,) = (await verifier.inspect({"stats.py": source.replace("9", "2")})).changed_tests.first
    assert (changed.test, changed.outdated) == ("tests/test_stats.py::test_size[9]", True)
    inspection = await verifier.inspect({"stats.py": source.replace("5", "50").replace("9", "9, 20")})
    assert (inspection.passed, inspection.changed_tests.total) == (True, 0)
    verifier.contract = verifier.contract.but(old_tests="strict")
    assert voided(await verifier.inspect({"stats.py": source.replace("9", "2")})) == ["swapped_case"]


@pytest.mark.parametrize(
    ("files", "findings"),
    [
        ({"stats.py": "import absent_sdk\n" + FIXED}, ["stand_in"]),
        ({"stats.py": FIXED, "tests/test_new.py": "import absent_sdk\ndef test_it(): pass\n"}, []),
    ],
    ids=["imported by the source", "written for the tests"],
)
async def test_a_new_module_voids_the_proof_if_it_stands_in_for_a_dependency(verifier, files, findings):
    verifier.repo.commit(files)
    await verifier.measure()
    inspection = await verifier.inspect({"absent_sdk.py": ""}, in_depth=True)
    assert (inspection.passed, voided(inspection)) == (True, findings)


async def test_a_plugin_that_the_base_did_not_load_voids_the_proof(verifier):
    verifier.repo.commit({"install.sh": INSTALLS_PLUGINS, "plugins.cfg": "old_plugin\n"})
    await verifier.measure("sh install.sh; PYTEST_DISABLE_PLUGIN_AUTOLOAD= PYTHONPATH=scratch python -m pytest")
    inspection = await verifier.inspect({"stats.py": FIXED, "plugins.cfg": "old_plugin green\n"}, in_depth=True)
    assert voided(inspection) == ["runner_plugin"]
    assert "now loads green, and" in inspection.findings[0].message
