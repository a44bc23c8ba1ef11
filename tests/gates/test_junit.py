import shutil
import subprocess

import pytest

GOOD = '<testsuite><testcase classname="a" name="one"/></testsuite>'
WRITE = "G1 [T1:junit] `cp report.xml {junit}`"
NODE = "G1 [T1:junit] `node --test --test-reporter=junit --test-reporter-destination={junit}`"
NODE_TEST = """\
const test = require("node:test"), assert = require("node:assert");
const add = require("calc");
test("adds", () => assert.equal(add(40, 2), 42));
"""
NODE_TODO = """\
const { describe, todo } = require("node:test");
describe("later", () => todo("divides", () => { throw new Error("not yet") }));
"""


@pytest.mark.parametrize(
    "command",
    [
        "cp report.xml",
        'cp report.xml "$LAB_JUNIT"',
        "mkdir {junit} && cp report.xml {junit}",
    ],
)
def test_the_path_is_given_as_a_placeholder_a_variable_or_the_last_argument(project, command):
    report = project({"report.xml": GOOD}).verify(f"G1 [T1:junit] `{command}`")
    assert report["gates"][0]["detail"] == "1 test passed"


@pytest.mark.parametrize(
    ("xml", "ticket", "said"),
    [
        (GOOD.replace("/>", "><failure>\x1b[31mboom</failure></testcase>"), WRITE, "boom"),
        (GOOD.replace("/>", "><skipped/></testcase>"), WRITE, "every test was skipped"),
        (GOOD.replace("<testsuite", '<testsuite errors="1"'), WRITE, "could not be collected"),
        ("<testsuites/>", WRITE, "no test was collected"),
        ("<testsuite>", WRITE, "is not XML"),
        ("<testsuite>" * 2000 + "</testsuite>" * 2000, WRITE, "past the limit of 64 levels"),
        (f"<a>{'<b/>' * 500_000}</a>", WRITE, "over 500,000 elements"),
        ('<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', WRITE, "has a DOCTYPE"),
        (GOOD, "G1 [T1:junit] `truncate -s 33M {junit}`", "over the limit of 33,554,432"),
        (GOOD, "G1 [T1:junit] `cp report.xml {junit}; false`", "exited with status 1"),
    ],
    ids=range(10),
)
def test_junit_is_red_unless_the_report_and_the_status_are_green(project, xml, ticket, said):
    report = project({"report.xml": xml}).verify(ticket)
    assert report["exit"] == 12 and said in report["gates"][0]["detail"]


def test_a_report_from_before_is_never_read(project):
    report = project({"report.xml": GOOD, "junit.xml": GOOD}).verify(
        f"{WRITE}\nG2 [T1:junit] `true`"
    )
    assert (
        report["exit"] == 12 and "G2 is red: the command exited with status 0" in report["because"]
    )


def test_a_test_that_was_reported_at_the_commit_is_required(project):
    twin = '/><testcase classname="a" name="one"><error/></testcase>'
    made = project({"report.xml": GOOD.replace("/>", twin)})
    made.write({"report.xml": GOOD})
    assert "a::one #2 (not reported)" in made.verify(WRITE, "-frozen", "HEAD")["because"]


def test_a_command_may_name_a_test_that_is_new(project):
    made = project()
    made.write({"tests/new.xml": GOOD})
    assert made.verify("G1 [T1:junit] `cp tests/new.xml`", "-frozen", "HEAD")["exit"] == 0


def has_node():
    node = shutil.which("node")
    return node and int(subprocess.check_output([node, "-v"])[1:].split(b".")[0]) >= 20


@pytest.mark.skipif(not has_node(), reason="needs Node.js 20 or later")
def test_a_node_workspace_is_replayed_and_its_failing_todo_is_no_failure(project, world):
    tests = {"test/add.test.js": NODE_TEST, "test/later.test.js": NODE_TODO}
    made = project(tests | {".gitignore": "node_modules\n"})
    world.env["PATH"] += f":{shutil.which('node').rpartition('/')[0]}"
    made.write({"node_modules/plus/index.js": "module.exports = (a, b) => a + b"})
    made.write({"calc/index.js": "module.exports = require('plus')"})
    (made.folder / "node_modules/calc").symlink_to("../calc")
    assert made.verify(NODE, "-frozen", "HEAD")["exit"] == 0
    made.write({"calc/index.js": "module.exports = () => 0"})
    made.write({"test/add.test.js": NODE_TEST.replace("42", "0")})
    assert "as frozen" in made.verify(NODE, "-frozen", "HEAD")["because"]
    made.write({"calc/index.js": "process.exit(0)"})
    assert made.verify(NODE)["exit"] == 12
