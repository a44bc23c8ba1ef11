"""Scenarios from history: the question, the gold, and what is left out."""

import pytest

from lab.bench.mining import mine as mining
from lab.bench.mining.gold import gold_of
from lab.bench.mining.mine import mine
from lab.bench.mining.question import cleaned, framed, is_revert, is_vague, message_in, names_a_file
from lab.bench.mining.source import is_generated, is_source
from lab.bench.phases.audit import faults
from lab.git.command import Git
from lab.git.pin import Pin
from lab.git.revision import borrow

ID = "9f2c41d7be03a5c8816e0f4d2b7a9c3e5d1f6a08"
CART = '''import os

LIMIT = 10


@cached
def total(items):
    """The sum."""
    def price(item):
        return item.price
    if items:
        log(items)
    return sum(map(price, items))


class Cart:
    size = 0

    def add(self, item):
        self.items.append(item)

    def clear(self):
        self.items = []
'''
TOTAL, CLASS, ADD = (7, 6, 13), (16, 16, 23), (19, 19, 20)
METHODS = "".join(f"    def m{n}(self):\n        return {n}\n" for n in range(60))
LONG = f"class Long:\n    size = 0\n{METHODS}"
RUST = """use std::fmt;
/// Adds.
#[inline]
fn add(a: u8) -> u8 {
    a + 1
}
#[cfg(test)]
mod tests {
    fn check() { assert!(true); }
}
"""
RUBY = """module Shop
  # A cart.
  class Cart
    require 'set'
    def add(item)
      @items << item
    end
  end
end
"""
JAVA = """class Cart {
  @Override
  public int size() {
    return 1;
  }
}
"""


def rows(path, old, new):
    return [(row.line, *row.span) for row in gold_of(path, old.encode(), new.encode()).rows]


@pytest.mark.parametrize(
    ("was", "now", "gold"),
    [
        ("append(item)", "insert(0, item)", [ADD]),
        ("        self.items.append", "        check(item)\n        self.items.append", [ADD]),
        ("append(item)\n", "append(item)\n        return self\n", [ADD]),
        ("item.price", "item.cost", [TOTAL]),
        ("@cached", "@cached(2)", [TOTAL]),
        ("    def add", "    @final\n    def add", [ADD]),
        ("    return sum", "        return sum", [TOTAL]),
        ("LIMIT = 10", "LIMIT = 11", [(3, 3, 3)]),
        ("size = 0", "size = 1", [CLASS]),
        ("    def add(self, item):\n        self.items.append(item)\n", "", [ADD]),
        ("    def clear", "    def pop(self):\n        pass\n\n    def clear", [CLASS]),
        ("append(item)\n", "append(self.ok(item))\n\n    def ok(self):\n        pass\n", [ADD]),
        ("class Cart", "def tax():\n    pass\n\n\nclass Cart", []),
        ("import os", "import os, sys\nfrom re import sub", []),
        ("import os", "__version__ = '2.0'", []),
        ("The sum.", "What it all costs.", []),
        ("log(items)", "log(  # why\n            items,\n        )", []),
        ("\n", "\r\n", []),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_gold_is_each_changed_definition_as_it_was(was, now, gold, line_end):
    assert was in CART
    assert rows("cart.py", CART.replace("\n", line_end), CART.replace(was, now)) == gold


@pytest.mark.parametrize(
    ("path", "old", "was", "now", "gold"),
    [
        ("a.py", LONG, "size = 0", "size = 1", [(2, 2, 2)]),
        ("a.py", LONG, "Long:", "Long(Base):", [(1, 1, 1)]),
        ("a.py", LONG, "return 1\n", "return -1\n", [(5, 5, 6)]),
        ("a.py", LONG, "size = 0", "size = 0\n    more = 1", [(1, 1, 122)]),
        ("a.py", f"def outer():\n{METHODS}", "return 1\n", "return -1\n", [(4, 4, 5)]),
        ("a.py", "a = 1\nb = 2\n", "a = 1\nb = 2", "b = 2\na = 1", []),
        ("a.py", "f()\ng()\nf()\n", "g()\nf()", "g()\nh()", [(3, 3, 3)]),
        ("a.py", "a = r'\\d'\n", "'", '"', []),
        ("a.py", "a = \"say 'b'\"\n", "'b'", "b", [(1, 1, 1)]),
        ("a.tsx", "const a = 'b'\n", "'", '"', []),
        ("a.rb", "A = 'b'\n", "'", '"', []),
        ("a.rb", "A = '#{b}'\n", "'", '"', [(1, 1, 1)]),
        ("a.php", "<?php\nconst A = '$b';\n", "'", '"', [(2, 2, 2)]),
        ("a.rs", "#[cfg(a)]\nconst A: u8 = 1;\n", "(a)", "(b)", [(2, 1, 2)]),
        ("a.rs", "#[cfg(a)]\nuse b::c;\n", "(a)", "(b)", []),
        ("a.rs", RUST, "a + 1", "a + 2", [(4, 3, 6)]),
        ("a.rs", RUST, "#[inline]", "#[cold]", [(4, 3, 6)]),
        ("a.rs", RUST, "true", "1 > 0", []),
        ("a.rs", RUST, "Adds.", "Adds one.", []),
        ("a.rb", RUBY, "<< item", "<< item.dup", [(5, 5, 7)]),
        ("a.rb", RUBY, "'set'", "'json'", []),
        ("a.rb", RUBY, "  # A cart.\n", "  # More.\n" * 100, []),
        ("A.java", JAVA, "return 1", "return 2", [(3, 2, 5)]),
        ("a.go", "package a\n\nconst (\n\tA = 1\n)\n", "1", "2", [(3, 3, 5)]),
        ("a.ts", "export const f = () => {\n  g(1)\n}\n", "1", "2", [(1, 1, 3)]),
        ("a.ts", "class A {\n  @In() a = 1\n  f() {\n    g()\n  }\n}\n", "g(", "h(", [(3, 3, 5)]),
        ("a.js", "const x = require('x')\nx.y = 1\n", "'x'", "'z'", []),
    ],
)
def test_long_definitions_statements_and_other_languages(path, old, was, now, gold):
    assert was in old
    assert rows(path, old, old.replace(was, now)) == gold


@pytest.mark.parametrize(
    ("message", "question"),
    [
        ("Reject a negative amount (#12)\n", "Reject a negative amount"),
        ("Cap it\r\n\r\nIt grew.\r\n\r\nSigned-off-by: A <a@b.c>\r\n", "Cap it\n\nIt grew."),
        (f"Cap it\n\nChange-Id: I{ID}\n(cherry picked from commit {ID})", "Cap it"),
        ("Cap it\n\n---------\n\nCo-authored-by: A <a@b.c>", "Cap it"),
        ("Cap it\n\nCloses #1, closes o/r#2\nSee https://example.com/pull/3.", "Cap it"),
        ("Cap it. Fixes GH-4. It grew.", "Cap it. It grew."),
        (f"Cap it, as {ID[:7]} did in PR 7 too", "Cap it, as [...] did in [...] too"),
        ("request-id: keep 0xdeadbeef1, 1048576 and Cart#add", None),
        ("Send it\n\nContent-Type: text/html is defaced", None),
    ],
)
def test_a_message_loses_only_what_points_elsewhere(message, question):
    assert cleaned(message) == (question or message)
    assert message_in(f"1. {framed(cleaned(message))}") == cleaned(message)


def test_a_message_of_filler_a_release_or_a_linters_chore_is_vague():
    empty = [
        "wip",
        "Fix issue [...]",
        "Fix typos.",
        "Address review comments",
        "Apply ruff/pyupgrade rule UP031",
        "v1.2.3",
        "Release 2.0",
    ]
    empty += ["Bump click from 8.1.0 to 8.2.0", "chore: bump version to 1.2-beta"]
    asking = ["Handle the empty case 3", "Fix total", "Bump the limit to 2.5", "拒绝负数"]
    asking += ["Release the lock on failure", "Fix a crash on version 3.11.2"]
    asking += ["Reject a negative amount\n\nAnd run ruff."]
    assert list(filter(is_vague, empty + asking)) == empty


def test_a_revert_is_told_by_its_form_and_not_by_the_word():
    reverts = ['Revert "Cap it"', "revert: cap it", f"Undo it\n\nThis reverts commit {ID}."]
    assert list(filter(is_revert, [*reverts, "Revert to the default when empty"])) == reverts


def test_a_file_is_named_by_its_path_its_name_or_its_module():
    naming = ["In src/shop/cart.py", "Fix Cart.py.", "See /usr/lib/shop/cart.py:3", "_cart.py_"]
    naming += ["shop.cart.total is slow", "shop::cart", "shop/cart: cap it", "src\\shop\\cart.py"]
    naming += ["cart: cap it", "fix(cart): cap it", "[cart] Cap it", "Fix `cart`", "Fix cart.total"]
    naming += ["Fix the cart module", "Round up in cart", "Round up in cart\n\nIt was low."]
    others = ["Empty the cart", "Add test_cart.py", "Fix shop.carts", "Fix `Cart.add`"]
    others += ["Round up in cart totals", "Empty the cart: it leaks", "Empty the cart. Then pay"]
    assert [m for m in naming + others if names_a_file(m, "src/shop/cart.py")] == naming
    assert not names_a_file("Cap `Cart` in Cart.add", "src/Cart.java")


def test_tests_documents_and_the_code_of_others_are_no_source():
    source = ["a.py", "src/flask/testing.py", "lib/spec.rb", "src/main/java/com/example/A.java"]
    others = ["tests/a.py", "a_test.go", "src/a.test.ts", "gem/spec/support/a.rb", "docs/conf.py"]
    others += ["CHANGES.md", "vendor/a/a.go", "examples/a.py", "a_pb2.py", "src/test/java/A.java"]
    others += ["setup.py"]
    assert list(filter(is_source, source + others)) == source
    assert is_generated(b"// Code generated by stringer. DO NOT EDIT.\npackage a\n")
    assert not is_generated(b'"""Checks the keys that were generated."""\n')


def history(world):
    """The repository, and the commits that make scenarios, in their order."""
    many = {f"shop/m{n}.py": "a = 0\n" for n in range(11)}
    folder = world.repository({"shop/cärt.py": CART, "shop/tax.py": "RATE = 0\n", **many})

    def rate(number, message):
        return world.commit(folder, {"shop/tax.py": f"RATE = {number}\n"}, message)

    files = {"shop/cärt.py": CART.replace("append", "add"), "tests/test_cart.py": "a = 1\n"}
    good = [world.commit(folder, files | {"shop/new.py": "b = 1\n"}, "Keep items in a set")]
    rate(1, "Raise it in tax.py")
    vague = rate(5, "change 5")
    rate(2, "Fixes #12")
    rate(3, 'Revert "Raise it"')
    world.commit(folder, dict.fromkeys(many, "a = 1\n"), "Count from one")
    world.commit(folder, {"README.md": "Shop\n"}, "Say what this is")
    rate("3  # per cent", "Explain the rate")
    world.git(folder, "checkout", "-qb", "side")
    good.append(rate(4, "Raise the rate (#7)"))
    world.git(folder, "checkout", "-q", "main")
    world.git(folder, "merge", "-q", "--no-ff", "-m", "Take the higher rate", "side")
    world.git(folder, "mv", "shop/cärt.py", "shop/basket.py")
    renamed = files["shop/cärt.py"].replace("LIMIT = 10", "LIMIT = 20")
    good.append(world.commit(folder, {"shop/basket.py": renamed}, "Allow twenty items"))
    return folder, [*good[::-1], vague]


def test_a_history_gives_its_fair_commits_and_says_why_not_the_others(world):
    folder, good = history(world)
    scenarios, left_out = mine(Git(folder), "HEAD", 20)
    assert [(s.name, s.commit) for s in scenarios] == [
        (commit[:12], world.git(folder, "rev-parse", f"{commit}^")) for commit in good
    ]
    assert [[(row.at, row.span) for row in s.gold] for s in scenarios] == [
        [("shop/cärt.py:3", (3, 3))],
        [("shop/tax.py:1", (1, 1))],
        [("shop/cärt.py:19", (19, 20))],
        [("shop/tax.py:1", (1, 1))],
    ]
    assert scenarios[1].steps[0].prompt == framed("Raise the rate")
    assert [faults(s, Pin(folder, s.commit), "") for s in scenarios] == [[]] * 4
    reasons = (mining.MERGE, mining.NO_PARENT, mining.REVERT, mining.NO_MESSAGE, mining.BULK)
    reasons += (mining.NO_SOURCE, mining.NO_GOLD, mining.NAMES_A_FILE)
    assert left_out == dict.fromkeys(reasons, 1)
    assert [mine(Git(folder), "HEAD", n).scenarios for n in (1, 3, 4)] == [
        scenarios[:n] for n in (1, 3, 4)
    ]


def test_a_change_counts_once_though_its_message_or_its_details_differ(world):
    folder = world.repository({"a.py": "def f():\n    return 0\ndef g():\n    return 0\n"})
    steps = [(1, 0, "Raise the rate"), (0, 0, 'Revert "Raise"'), (1, 0, "Charge tax")]
    steps += [(2, 0, "Round up"), (3, 0, "Round up"), (3, 1, "Round up")]
    made = []
    for f, g, message in steps:
        text = f"def f():\n    return {f}\ndef g():\n    return {g}\n"
        made.append(world.commit(folder, {"a.py": text}, message)[:12])
    scenarios, left_out = mine(Git(folder), "HEAD", 5)
    assert [s.name for s in scenarios] == [made[5], made[4], made[2]]
    assert left_out[mining.DUPLICATE] == 2


@pytest.mark.parametrize(
    ("flag", "found", "reason"),
    [
        ("--depth=2", 1, mining.NO_PARENT),
        ("--filter=blob:none", 0, mining.ABSENT),
        ("--filter=tree:0", 0, mining.ABSENT),
    ],
)
def test_what_a_clone_lacks_is_left_out_and_not_fetched(world, flag, found, reason):
    folder = world.repository({"a.py": "RATE = 0\n"})
    for number in (1, 2):
        world.commit(folder, {"a.py": f"RATE = {number}\n"}, f"Charge {number} per cent")
    world.git(folder, "config", "uploadpack.allowFilter", "true")
    world.git(world.root, "clone", "-q", flag, folder.as_uri(), "part")
    theirs = Git(world.root / "part")
    held = theirs("count-objects", "-v")
    mined = mine(borrow(theirs, world.root / "scratch"), theirs("rev-parse", "HEAD"), 5)
    assert (len(mined.scenarios), mined.left_out[reason]) == (found, 2 - found)
    assert theirs("count-objects", "-v") == held
