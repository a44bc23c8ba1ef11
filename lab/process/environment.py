"""The environment that every launched process gets, and how its argv is found."""

import os
import shutil
import site
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from lab.store.files import remove

SCRATCH_PREFIX = "sense-lab-"
_PASSED = {
    *("PATH", "LANG", "LANGUAGE", "TZ"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"),
    *("CURL_CA_BUNDLE", "PIP_CERT"),
}
_LOCALE = ("ALL", "COLLATE", "CTYPE", "MESSAGES", "MONETARY", "NUMERIC", "TIME")
_PASSED |= {f"LC_{category}" for category in _LOCALE}
_TOOLCHAINS = ("JAVA_HOME", "GOROOT", "GOMODCACHE", "RUSTUP_HOME", "DOTNET_ROOT", "GEM_HOME")


def new_scratch() -> Path:
    """A path in the temporary folder that nothing has yet."""
    return Path(tempfile.gettempdir()).resolve() / f"{SCRATCH_PREFIX}{os.urandom(8).hex()}"


@contextmanager
def scratch(path: Path | None = None) -> Iterator[Path]:
    """A private folder with `home` and `tmp` in it, removed afterwards."""
    path = path or new_scratch()
    path.mkdir(mode=0o700)
    try:
        (path / "home").mkdir()
        (path / "tmp").mkdir()
        yield path
    finally:
        remove(path)


def child_environment(
    scratch: Path, *layers: Mapping[str, str], programs: Sequence[Path] = ()
) -> dict[str, str]:
    """The user's PATH, locale, proxies, certificates and compilers; HOME and TMPDIR in `scratch`.

    Each of `layers` overrides what comes before it, and `programs` go in front of PATH.
    """
    env = {"PATH": os.defpath} | _from_user(_PASSED) | _toolchains()
    if site.ENABLE_USER_SITE and site.USER_BASE and site.USER_SITE in sys.path:
        env["PYTHONUSERBASE"] = site.USER_BASE  # a `pip install --user` is found through HOME
    env |= {"HOME": str(scratch / "home"), "TMPDIR": str(scratch / "tmp")}
    for layer in layers:
        env |= layer
    env["PATH"] = os.pathsep.join((*map(str, programs), env["PATH"]))
    return env


def _toolchains() -> dict[str, str]:
    """Where the user's compilers are. With HOME thrown away they could not be found."""
    rustup = os.path.expanduser("~/.rustup")
    usual = {"RUSTUP_HOME": rustup} if os.path.isdir(rustup) else {}
    return usual | _from_user(_TOOLCHAINS)


def _from_user(names: Iterable[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def own_argv(module: str = "lab") -> tuple[str, ...]:
    """This installation. -P keeps a `lab/` folder in the checkout from shadowing it."""
    return sys.executable, "-P", "-m", module


def resolve_argv(argv: Sequence[str], *folders: Path) -> tuple[str, ...]:
    """`argv` made to work from any folder: a word that names a file in `folders` is that file.

    A bare program name is left to PATH, and `sense-lab` is this installation.
    """

    def located(word: str) -> str:
        wanted = os.path.exists if word.startswith(("./", "../")) else os.path.isfile
        found = filter(wanted, (os.path.join(folder, word) for folder in folders))
        return next(map(os.path.normpath, found), word)

    program, *arguments = argv
    if program == "sense-lab":
        return *own_argv(), *arguments
    return located(program) if "/" in program else program, *map(located, arguments)


def unrunnable(
    where: str, argv: Sequence[str], *folders: Path, env: Mapping[str, str] = os.environ
) -> str | None:
    """The problem with a command that `where` sets, if its program cannot be started."""
    if not argv or shutil.which(resolve_argv(argv, *folders)[0], path=env.get("PATH")):
        return None
    return f"{where}: {argv[0]} is not found, or not executable. Install it, or mend the path."
