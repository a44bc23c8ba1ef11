"""A web address on a forge: a repository, or one of its issues or pull requests."""

import re
from ipaddress import ip_address
from typing import Literal, NamedTuple

from lab.formats import LabError, brief
from lab.git.source import Source

_PART = r"(?!\.\.?(?:/|$))[\w.~-]+?"
_ADDRESS = re.compile(
    r"(?P<scheme>https?)://(?:[^/?#]*@)?(?:www\.(?=github\.com))?"
    r"(?P<host>[\w.-]+|\[[\da-f:]+\])(?::(?P<port>\d{1,5}))?"
    rf"(?P<above>(?:/{_PART})*?)/(?P<owner>{_PART})/(?P<name>{_PART})(?:\.git)?"
    r"(?:/(?P<kind>issues|pulls?)(?:/(?P<number>\d{1,9})(?:/[\w/.]*)?)?)?/?(?:[?#].*)?",
    re.ASCII | re.IGNORECASE,
)
_SSH = r"ssh://(?:[^@/]+@)?([^:/]+)(?::\d+)?/(.+)|(?:[^@/]+@)?([^:/]+):(?!//)/?(.+)"
_USUAL_PORTS = {"https": "443", "http": "80"}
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
        return re.sub(r":\d+$", "", self.root.split("/")[2]).strip("[]")

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def shortened(self, reference: str) -> str:
        """`12` for `owner/name#12`, if that is in this repository."""
        repository, _, number = reference.rpartition("#")
        return number if repository.casefold() == self.slug.casefold() else reference

    def shares_forge(self, other: "Address") -> bool:
        return self.root == other.root

    def is_issue_on(self, other: "Address") -> bool:
        return self.kind == "issue" and self.shares_forge(other)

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
    if not (found := _ADDRESS.fullmatch(text.strip())):
        return None
    scheme, host = found["scheme"].lower(), found["host"].lower()
    if host == "github.com" and found["above"]:  # such as a page of files
        return None
    if found["port"] not in (None, _USUAL_PORTS[scheme]):
        host += f":{found['port']}"
    address = Address(f"{scheme}://{host}{found['above']}", found["owner"], found["name"])
    if not found["number"]:
        return address
    kind: Literal["issue", "pull"] = "issue" if found["kind"] == "issues" else "pull"
    return address._replace(kind=kind, number=int(found["number"]))


def address_of_remote(url: str) -> Address | None:
    """Where a git remote is on the web, as far as its URL tells."""
    if ssh := re.fullmatch(_SSH, url):
        host, path = filter(None, ssh.groups())
        url = f"https://{host.replace('ssh.github.com', 'github.com')}/{path}"
    return parse_address(url)
