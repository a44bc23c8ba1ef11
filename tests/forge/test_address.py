import pytest

from lab.forge.address import Address, address_of_remote, read_address
from lab.forge.publishing.destination import Aim, destination_of
from lab.formats import LabError
from lab.git.source import Source
from lab.store.settings import parse_settings

HUB = Address("https://github.com", "acme", "kv")


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("https://github.com/acme/kv", HUB),
        (" HTTPS://www.GitHub.com:443/acme/kv.git/ ", HUB),
        ("https://me:secret@github.com/acme/kv/issues?q=is%3Aopen", HUB),
        (
            "https://github.com/acme/kv/issues/12#issuecomment-3",
            HUB._replace(kind="issue", number=12),
        ),
        ("https://github.com/acme/kv/pull/7/files", HUB._replace(kind="pull", number=7)),
        ("https://github.com/acme/issues", HUB._replace(name="issues")),
        (
            "https://git.example/tea/acme/kv/pulls/7",
            ("https://git.example/tea", "acme", "kv", "pull", 7),
        ),
        ("http://[::1]:3000/acme/kv", HUB._replace(root="http://[::1]:3000")),
        ("http://localhost/acme/kv", HUB._replace(root="http://localhost")),
    ],
)
def test_an_address_as_a_browser_shows_it(typed, address):
    assert read_address(typed) == address


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("http://git.example/acme/kv", "plain http"),
        ("http://127.0.0.1.example/acme/kv", "plain http"),
        ("https://me:secret@github.com/acme", "is no address"),
        ("https://github.com/acme/kv/blob/main/a.py", "is no address"),
        ("https://git.example:port/acme/kv", "is no address"),
        ("https://git.example/acme/..", "is no address"),
        ("https://git\x01.example/acme/kv", "is no address"),
        ("acme/kv", "is no address"),
    ],
)
def test_what_is_no_address_is_refused(typed, words):
    with pytest.raises(LabError, match=words) as caught:
        read_address(typed)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("git@github.com:acme/kv.git", HUB),
        ("ssh://git@ssh.github.com:443/acme/kv.git", HUB),
        ("https://x:secret@github.com/acme/kv.git", HUB),
        ("/srv/git/kv.git", None),
        ("file:///srv/git/kv.git", None),
    ],
)
def test_a_remotes_url_gives_its_address(url, address):
    assert address_of_remote(url) == address


@pytest.fixture
def aimed(world, monkeypatch):
    """The destination of a fleet whose source has that origin. Nothing is reached."""
    monkeypatch.setenv("HOME", str(world.home))
    source = world.repository()

    def destination(origin, settings="", **aim):
        if origin:
            world.git(source, "config", "remote.origin.url", origin)
        read = parse_settings(settings.encode(), "lab.yaml")
        return destination_of(read, Source(str(source)), "sprint", {}, Aim(**aim))

    return destination


@pytest.mark.parametrize(
    ("origin", "words"),
    [
        (None, "git remote add origin"),
        ("../bare.git", "-to https://HOST/OWNER/NAME"),
        ("git@git.example:acme/kv.git", "forge: gitea"),
    ],
)
def test_an_origin_that_names_no_forge_gets_a_remedy(aimed, origin, words):
    with pytest.raises(LabError, match=words):
        aimed(origin)


def test_a_fork_keeps_the_branch_and_github_needs_no_setting(aimed):
    to = aimed("git@github.com:me/kv.git", "forge: gitea", to="https://github.com/acme/kv/issues/3")
    assert (to.owner, to.address, to.forge.__name__) == ("me", HUB, "GitHub")


def test_the_base_is_the_pushed_branch_that_the_fleet_began_from(world, aimed):
    to = aimed("git@github.com:acme/kv.git")
    source, on_main = to.repository, world.git(to.repository, "rev-parse", "HEAD")
    world.git(source, "update-ref", "refs/remotes/origin/main", "main")
    world.git(source, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    world.git(source, "switch", "-qc", "next")
    on_next = world.commit(source, {"b.txt": "two\n"})
    assert (to.base_for(on_next), to.unpushed(on_next)) == (None, 1)
    world.git(source, "update-ref", "refs/remotes/origin/next", "next")
    assert (to.base_for(on_next), to.unpushed(on_next), to.base_for(on_main)) == ("next", 0, None)
    world.git(source, "symbolic-ref", "-d", "refs/remotes/origin/HEAD")
    assert to.base_for(on_main) == "main"
    world.git(source, "switch", "-q", "main")
    assert to.base_for(on_next) == "next"
    world.git(source, "update-ref", "refs/remotes/origin/other", "next")
    with pytest.raises(LabError, match="on next, other"):
        to.base_for(on_next)
