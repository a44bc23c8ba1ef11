import json

import pytest

from lab.bench.index import repo_map
from lab.bench.index.build import HUGE_BYTES, build_index
from lab.bench.index.languages import language_of
from lab.bench.index.symbols import read_symbols
from lab.git.pin import Pin
from tests.world import write

# In each, line 1 defines Base, line 2 defines run, and line 3 calls help and constructs Base.
SOURCES = {
    "a.py": "class Base: pass\ndef run(x):\n  m.help(Base())\n# help()\n",
    "a.js": "class Base {}\nconst run = () => {\n m.help(new Base()) }\n// help()",
    "a.jsx": "class Base {}\nfunction run() {\n help(<Base />) }",
    "a.ts": "class Base {}\nfunction run(x: number) {\n m?.help<T>(new Base()) }",
    "a.tsx": "class Base {}\nfunction run() {\n help(<Base></Base>) }",
    "a.go": "package p; type Base struct{}\nfunc (b T) run() {\n m.help(Base{}) }\n",
    "a.rs": 'struct Base {}\nfn run() {\n m::help::<T>(Base {}); }\nconst S: &str = "help()";',
    "b.rs": "struct Base(u8);\nfn run() {\n assert!(help(Base(1))); }",
    "a.java": "class Base {\n void run() {\n m.help(new Base<T>()); } }",
    "a.rb": "class Base; end\ndef run(x)\n help; M::Base.new(x)\nend",
    "a.cs": "class Base {\n void run() {\n m?.help<T>(new N.Base()); } }",
    "a.php": "<?php class Base {}\nfunction run() {\n $m->help(new \\N\\Base()); }",
}


def index_of(world, files):
    folder = world.repository(files)
    return build_index(Pin(folder, "HEAD"))


@pytest.mark.parametrize("path", SOURCES)
def test_each_language_yields_definitions_calls_and_references(path):
    entry = read_symbols(language_of(path), SOURCES[path].encode())
    assert [row[:3] for row in entry["definitions"]] == [
        ("Base", "type", 1),
        ("run", "function", 2),
    ]
    assert (entry["calls"]["help"], entry["calls"]["Base"]) == ([3], [3])
    assert entry["references"]["Base"] == [3]
    assert not {"run", "x"} & set(entry["calls"])


def test_a_base_class_and_an_annotation_are_references_but_not_calls(world):
    index = index_of(world, {"a.py": "class A: pass\nclass B(A): pass\ndef f(a: A): print(a)\n"})
    assert index["files"]["a.py"]["references"] == {"A": [2, 3]}
    assert index["files"]["a.py"]["calls"] == {}


def test_a_file_that_is_binary_huge_or_unparsable_is_counted_and_passed_over(world):
    good = "def f():\r\n    pass\r\nf()\r\n"
    files = {
        "binary.py": b"\0\1\2",
        "huge.py": "x = 1\n" * (HUGE_BYTES // 6 + 1),
        "minified.js": "f();" * 9000,
        "broken.py": ")))) ((( def ??? $$$\n",
        "notes.txt": "f()",
        "empty.py": "",
        "odd name\né.py": good,
        "wide.py": good.encode("utf-16"),
        "latin.py": b"# caf\xe9\n\nf()\n",
    }
    index = index_of(world, files)
    assert index["skipped"] == {"binary": 1, "huge": 2, "unparsable": 1, "unsupported": 1}
    assert index["languages"] == {"python": 4}
    for path in ("odd name\né.py", "wide.py", "latin.py"):
        assert index["files"][path]["calls"] == {"f": [3]}


def test_the_index_is_of_the_pin_and_follows_no_link(world):
    folder = world.repository({"a.py": "def pinned(): pass\n"})
    (folder / "link.py").symlink_to("a.py")
    commit = world.commit(folder, {})
    world.commit(folder, {"a.py": "def later(): pass\n"})
    files = build_index(Pin(folder, commit))["files"]
    assert {path: entry["definitions"][0][0] for path, entry in files.items()} == {"a.py": "pinned"}


def test_many_files_keep_their_own_entries_when_read_in_parallel(world):
    index = index_of(world, {f"m{n}.py": f"def f{n}(): pass\n" for n in range(250)})
    assert all(index["files"][f"m{n}.py"]["definitions"][0][0] == f"f{n}" for n in range(250))


def test_repo_map_runs_alone_and_answers_from_the_index(world):
    files = {
        "core.py": "def core(): pass\n",
        "mid.py": "class Mid:\n  def __init__(self):\n    core()\ndef get():\n  core()\n",
        "top.py": "from mid import Mid\ndef get():\n  Mid()\nget()\n",
    }
    write(world.lab, {"index.json": json.dumps(index_of(world, files))})

    def ask(*words):
        return world.run("python", "-I", "-S", repo_map.__file__, "index.json", *words)

    assert (
        ask("callers", "core").out == "mid.py:3  calls core, in Mid\nmid.py:5  calls core, in get\n"
    )
    assert ask("callers", "core", "-depth", "2").out.splitlines() == [
        "top.py:3  calls Mid, in get",
        "Not followed, as defined in several files: get",
    ]
    assert ask("refs", "mid.Mid").out == "top.py:1  in no definition\ntop.py:3  in get\n"
    assert ask("defs", "get").out == "mid.py:4  function get\ntop.py:2  function get\n"
    assert ask("outline", "core.py").out == "core.py:1  function core\n"
    assert (ask("refs", "nothing").code, ask("guess", "core").code) == (1, 2)
