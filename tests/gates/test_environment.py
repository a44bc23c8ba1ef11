"""What a gate finds around it in `verify`."""

from tests.gates.project import results


def test_pytest_runs_with_its_cache_plugin_off_and_leaves_no_cache_with_it_on(project):
    made = project({"pytest.ini": "[pytest]\n", "tests/steps.py": ""})
    gates = "G1 [T1:pytest] `tests -p no:cacheprovider --strict-config`\nG2 [T1:pytest] `tests`\n"
    assert results(made.verify(gates)) == {"G1": "pass", "G2": "pass"}
    assert made.world.git(made.folder, "status", "--porcelain", "--ignored") == ""


def test_a_gate_gets_the_variables_and_its_log_no_password(project):
    made = project({"lab.yaml": "env: {MODE: test}\npass_env: [DB]\n"})
    done = made.cli("G1 [T1:run] `echo $MODE $DB; false`\n", env={"DB": "pg://me:hunter2@host"})
    assert "test pg://me:[redacted]@host" in done.out
    assert "hunter2" not in done.text + str(made.log())
