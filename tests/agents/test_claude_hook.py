"""What Claude Code is allowed where it would ask a person."""

import pytest

from lab.agents.kinds.claude_hook import stays_inside


@pytest.mark.parametrize(
    ("tool", "given", "allowed"),
    [
        ("Write", "CHECKOUT/.husky/pre-commit", True),
        ("Edit", "CHECKOUT/../.npmrc", False),
        ("Write", "CHECKOUT-2/.npmrc", False),
        ("Write", "CHECKOUT/link/.npmrc", False),
        ("Bash", "echo a=b >> .npmrc && chmod +x 'CHECKOUT/.husky/x' 2>/dev/null", True),
        ("Bash", "echo x > .npmrc; echo x>../.npmrc", False),
        ("Bash", "echo x >> ~/.bashrc", False),
        ("Bash", "D=/opt; rm -r $D/.git", False),
        ("Bash", "echo it's > .npmrc", False),
        ("Other", "CHECKOUT/.npmrc", False),
    ],
)
def test_only_what_stays_in_the_checkout_is_allowed(tmp_path, tool, given, allowed):
    checkout = tmp_path / "a checkout"
    checkout.mkdir()
    (checkout / "link").symlink_to(tmp_path)
    arguments = dict.fromkeys(("file_path", "command"), given.replace("CHECKOUT", str(checkout)))
    request = {"tool_name": tool, "tool_input": arguments, "cwd": str(checkout)}
    assert stays_inside(request, [str(checkout)]) == allowed
