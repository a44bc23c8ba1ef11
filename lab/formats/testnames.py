"""What tests and their folders are usually called, as the patterns of a .gitignore."""

TEST_NAMES = (
    *("test_*.py", "*_test.py", "tests.py", "*_test.go", "*_test.rb", "*_spec.rb", "*.bats"),
    *("tests.rs", "*_test.rs", "*_tests.rs", "test.js", "test.mjs", "*.test-d.ts"),
    *("*.snap", "*.golden"),
    *(f"*.{kind}.{end}" for kind in ("test", "spec") for end in ("[jt]s", "[jt]sx", "[cm][jt]s")),
)
TEST_FOLDERS = ("tests/", "test/", "__tests__/", "__mocks__/", "__snapshots__/", "testdata/")
# Source and documents have these names too, so they count only where they hold a test.
MAYBE_FOLDERS = ("testing", "spec", "specs", "e2e")
