"""A web address on a forge: a repository, or one of its issues or pull requests."""

import re
from ipaddress import ip_address
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from lab.formats import LabError, brief
from lab.git.source import Source

_PATH = re.compile(
    r"(?P<above>(?:/[^/]+)*?)/(?P<owner>[\w.-]+)/(?P<name>[\w.-]+?)(?:\.git)?"
    r"(?:/(?P<kind>issues|pulls?)(?:/(?P<number>\d{1,9})(?:/[\w/.]*)?)?)?/?",
    re.ASCII,
)
_SSH = r"ssh://(?:[^@/]+@)?([^:/]+)(?::\d+)?/(.+)|(?:[^@/]+@)?([^:/]+):(?!//)/?(.+)"
_USUAL_PORTS = {("https", 443), ("http", 80)}
GITHUB = "https://github.com"


class Address(NamedTuple):
    """`root` is the forge's own address, with the folder that it is served under, if any."""

    root: str
    owner: str
    name: str
    kind: Literal["repository", "issue", "pull"] = "repository"
    number: int = 0

    @property
    def slug(self) -> str:
        return f"{self.owner}/{self.name}"

    @property
    def home(self) -> str:
        """The address of its repository."""
        return f"{self.root}/{self.slug}"

    @property
    def host(self) -> str:
        return urlsplit(self.root).hostname or ""

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def is_in(self, other: "Address") -> bool:
        """Whether both are of one repository. Forges ignore letter case in its name."""
        return self.home.casefold() == other.home.casefold()


def is_address(text: str) -> bool:
    return bool(re.match(r"(?i)https?://", text))


def read_address(text: str) -> Address:
    if not (address := parse_address(text)):
        raise LabError(
            f"{brief(Source(text).public)} is no address of a repository, an issue or a pull "
            "request. Write it like https://github.com/OWNER/NAME."
        )
    if address.root.startswith("http:") and not address.is_loopback:
        raise LabError(f"{address.home} is plain http, which would expose a token. Use https.")
    return address


def parse_address(text: str) -> Address | None:
    """A login in it, a query and a fragment are dropped."""
    try:
        parts = urlsplit(text.strip())
        host, port = (parts.hostname or "").removeprefix("www.github.com"), parts.port
    except ValueError:
        return None
    if not (is_address(text.strip()) and parts.hostname and (path := _PATH.fullmatch(parts.path))):
        return None
    host = f"[{host}]" if ":" in host else host or "github.com"
    is_usual = port is None or (parts.scheme, port) in _USUAL_PORTS
    root = f"{parts.scheme}://{host}{'' if is_usual else f':{port}'}{path['above']}"
    address = Address(root, path["owner"], path["name"])
    if host == "github.com" and path["above"]:  # such as a page of files
        return None
    if not path["number"]:
        return address
    kind: Literal["issue", "pull"] = "issue" if path["kind"] == "issues" else "pull"
    return address._replace(kind=kind, number=int(path["number"]))


def address_of_remote(url: str) -> Address | None:
    """Where a git remote is on the web, as far as its URL tells."""
    if ssh := re.fullmatch(_SSH, url):
        host, path = filter(None, ssh.groups())
        url = f"https://{host.replace('ssh.github.com', 'github.com')}/{path}"
    return parse_address(url)
