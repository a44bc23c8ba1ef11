"""The environment that every launched process gets, and how its argv is found."""

import json
import os
import re
import shutil
import site
import sys
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from lab.core.redact import is_rare, url_secrets
from lab.formats import LabError
from lab.process.folders import temporary
from lab.process.private import expand_home, handed_down, temporary_folder
from lab.process.space import DiskFullError, require_space
from lab.store.settings import FORGE_TOKEN, Settings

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
# Where the user's compilers are, and which they chose. With HOME thrown away, neither is found.
_PASSED |= {"JAVA_HOME", "GOROOT", "DOTNET_ROOT", "GEM_HOME", "RUSTUP_TOOLCHAIN"}
_MANAGERS = {"RUSTUP_HOME": "~/.rustup", "ASDF_DATA_DIR": "~/.asdf", "VOLTA_HOME": "~/.volta"}
_HANDED_ON = "LAB_PASSED"
_PROJECTS_PROGRAMS = ((".venv", "bin"), ("node_modules", ".bin"))


class Variables(NamedTuple):
    """What `env` and `pass_env` come to. `path` is the folders that they name under PATH."""

    values: Mapping[str, str] = {}
    path: tuple[str, ...] = ()

    @property
    def secrets(self) -> tuple[str, ...]:
        """Also the user's forge tokens, which an agent outside the sandbox could find."""
        tokens = (value for name, value in os.environ.items() if re.fullmatch(FORGE_TOKEN, name))
        logins = (secret for value in self.values.values() for secret in url_secrets(value))
        return *logins, *filter(is_rare, tokens)

    def programs(self, top: Path, prefix: str = "", committed: Container[str] = ()) -> list[Path]:
        """What goes in front of PATH in a checkout: the project's own programs, then `path`.

        What is `committed`, or behind a link that is, was installed by nobody.
        """
        own = []
        for folder, inner in _PROJECTS_PROGRAMS:
            for place in (Path(prefix), *Path(prefix).parents):
                name = place / folder
                is_linked = str(name) in committed and os.path.islink(top / name)
                if not is_linked and str(name / inner) not in committed:
                    own.append(top / name / inner)
        return [*own, *(top / prefix / entry for entry in self.path)]


def variables_of(settings: Settings, *also_passed: str) -> Variables:
    """A variable that both name has the user's value, if it is set."""
    values = _from_user(also_passed) | settings.env | _passed(settings)
    entries = values.pop("PATH", "").split(os.pathsep)
    path = (expand_home(entry) for entry in entries if entry not in ("", "$PATH", "${PATH}"))
    return Variables(values, tuple(path))


def handed_on(settings: Settings) -> dict[str, str]:
    """For a phase that is the lab itself. A project's PYTHONPATH, say, must not act on it."""
    return handed_down() | {_HANDED_ON: json.dumps(_passed(settings))}


def _passed(settings: Settings) -> dict[str, str]:
    users = os.environ | json.loads(os.environ.get(_HANDED_ON) or "{}")
    return {name: users[name] for name in settings.pass_env if name in users and name != "PATH"}


def new_scratch() -> Path:
    """A path in the temporary folder that nothing has yet."""
    return Path(temporary_folder(), f"{SCRATCH_PREFIX}{os.urandom(8).hex()}")


@contextmanager
def scratch(path: Path | None = None) -> Iterator[Path]:
    """A private folder with `home` and `tmp` in it, removed afterwards."""
    require_space()
    with temporary(path or new_scratch()) as folder:
        try:
            (folder / "home").mkdir()
            (folder / "tmp").mkdir()
            yield folder
        except DiskFullError:
            raise
        except (OSError, LabError) as error:
            require_space(said=os.fsencode(str(error)))  # now, since the removal frees some
            raise


def child_environment(
    scratch: Path, variables: Variables, *layers: Mapping[str, str], programs: Sequence[Path] = ()
) -> dict[str, str]:
    """The user's PATH, locale, proxies, certificates and compilers; HOME and TMPDIR in `scratch`.

    Then come `variables` and `layers`, each overriding the last. `programs` go in front of PATH.
    """
    usual = {name: os.path.expanduser(place) for name, place in _MANAGERS.items()}
    env = {name: place for name, place in usual.items() if os.path.isdir(place)}
    env |= {"PATH": os.defpath} | _from_user({*_PASSED, *_MANAGERS})
    if site.ENABLE_USER_SITE and site.USER_BASE and site.USER_SITE in sys.path:
        env["PYTHONUSERBASE"] = site.USER_BASE  # a `pip install --user` is found through HOME
    env |= {"HOME": str(scratch / "home"), "TMPDIR": str(scratch / "tmp")}
    for layer in (variables.values, *layers):
        env |= layer
    env["PATH"] = os.pathsep.join((*map(str, dict.fromkeys(programs)), env["PATH"]))
    return env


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


def bound_to(path: str, argv: Sequence[str]) -> tuple[str, ...]:
    """`argv` with its program as `path` finds it, and the one that its `#!/usr/bin/env` names."""
    if not (found := shutil.which(argv[0], path=path)) or not _is_outside(argv[0]):
        return tuple(argv)
    whole = (os.path.abspath(found), *argv[1:])
    line = ""
    with suppress(OSError), open(found, "rb") as file:
        line = os.fsdecode(file.readline(256))
    words = [word for word in line.removeprefix("#!").split() if word != "-S"]
    is_indirect = line.startswith("#!") and len(words) > 1 and words[0].endswith("/env")
    if is_indirect and (runner := shutil.which(words[1], path=path)):
        return os.path.abspath(runner), *words[2:], *whole
    return whole


def _is_outside(program: str) -> bool:
    """A relative path that `resolve_argv` has left names a file of the checkout."""
    return os.path.isabs(program) or "/" not in program


def unrunnable(
    where: str, argv: Sequence[str], *folders: Path, env: Mapping[str, str] = os.environ
) -> str | None:
    """The problem with a command that `where` sets, if its program cannot be started."""
    if not argv or shutil.which(resolve_argv(argv, *folders)[0], path=env.get("PATH")):
        return None
    return f"{where}: {argv[0]} is not found, or not executable. Install it, or mend the path."
