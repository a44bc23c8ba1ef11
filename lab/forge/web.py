"""Requests to one forge's API. None goes anywhere else, whatever a link or a redirect says."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any

import httpx

from lab.core.redact import redact
from lab.forge.token import Token
from lab.formats import Exit, LabError, brief, format_duration
from lab.turn.driver import BRIEFLY, Patience
from lab.turn.progress import Tell

_TIMEOUT, _REDIRECTS, _PAGE = 30.0, 3, 100
_UNSAID_LIMIT, _LONGEST_LIMIT = 60.0, 300.0
_CHECK = "Check the address, and `forge` in lab.yaml."
_SECONDS = "[0-9]{1,12}"
_AGAIN = "Nothing is lost, and the same command goes on."


class Unavailable(LabError):
    """An outage, a rate limit or a refused token."""

    def __init__(self, problem: str) -> None:
        super().__init__(problem, code=Exit.BLOCKED)


class Forbidden(Unavailable):
    """The token is known, and may not do this."""


class Absent(LabError):
    """The forge has no such thing, or hides it from this token."""


class Payload:
    """A forge's JSON, read by key. Whatever is absent, null or of another type reads as empty."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __getitem__(self, key: str) -> "Payload":
        return Payload(self.value.get(key) if isinstance(self.value, dict) else None)

    def __iter__(self) -> Iterator["Payload"]:
        return map(Payload, self.value if isinstance(self.value, list) else ())

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def number(self) -> int:
        return self.value if isinstance(self.value, int) else 0


class Web:
    """Paths are from `api`. `patience` is for outages and rate limits, which `tell` hears of."""

    def __init__(
        self, api: str, token: Token, is_local: bool, links_every_page: bool, tell: Tell
    ) -> None:
        try:
            self.api = httpx.URL(f"{api}/")
        except httpx.InvalidURL as error:
            raise LabError(f"{api} is no address: {error}. Mend it.") from None
        self.token, self.tell = token, tell
        self.links_every_page = links_every_page
        self.patience: Patience = BRIEFLY
        headers = {"Accept": "application/json", "User-Agent": "sense-lab"}
        if token.value:
            headers["Authorization"] = f"Bearer {token.value}"
        # Over plain http, a proxy from the environment would read the token.
        trusts = self.api.scheme == "https" and not is_local
        try:
            self.client = httpx.Client(headers=headers, timeout=_TIMEOUT, trust_env=trusts)
        except (ImportError, ValueError, OSError) as error:
            raise LabError(
                f"your proxy or certificate settings cannot be used: {brief(str(error))}"
            ) from None

    def get(self, path: str) -> Payload:
        return self.send("GET", path)

    def send(self, method: str, path: str, **fields: object) -> Payload:
        """An agent outside the sandbox may have found the token, and quoted it."""
        for key, value in fields.items():
            if isinstance(value, str):
                fields[key] = redact(value, [self.token.value])
        return self._read(self._served(method, self.api.join(path), fields or None))

    def pages(self, path: str, key: str = "", **query: str) -> Iterator[Payload]:
        """Every item of a list, which is the whole answer or is under `key`.

        Gitea links only some of its lists, and gives others whole for any page. So without a link
        it is asked for page after page, until one brings nothing new.
        """
        sizes = {"per_page": _PAGE, "limit": _PAGE}  # GitHub's word, and Gitea's
        url, seen = self.api.join(path).copy_merge_params(query | sizes), set[str]()
        for number in count(1):
            response = self._served("GET", url, None)
            page = self._read(response)
            rows = page[key] if key else page
            if not isinstance(rows.value, list | None):
                raise LabError(f"{self.api.host} gave no list for {path}. {_CHECK}")
            new = [row for row in rows if repr(row.value) not in seen]
            seen.update(repr(row.value) for row in new)
            yield from new
            link = response.links.get("next", {}).get("url")
            if not new or (not link and self.links_every_page):
                return
            url = self._next(url, link) if link else url.copy_set_param("page", number + 1)

    def _next(self, url: httpx.URL, link: str) -> httpx.URL:
        """A forge behind a proxy may know itself by another name. Then only the query counts."""
        with suppress(httpx.InvalidURL):
            if self._is_ours(further := url.join(link)):
                return further
        return url.copy_with(params=httpx.QueryParams(link.partition("?")[2]))

    def _is_ours(self, url: httpx.URL) -> bool:
        return (url.scheme, url.netloc) == (self.api.scheme, self.api.netloc)

    def _served(self, method: str, url: httpx.URL, fields: object) -> httpx.Response:
        """A POST that may have arrived is not repeated. The next run looks before it writes."""
        pauses: list[float] = []
        while True:
            try:
                response = self._followed(method, url, fields)
            except httpx.HTTPError as error:
                trouble, limit = f"did not answer: {self._quoted(str(error) or repr(error))}", None
            else:
                limit = _limited_for(response)
                if limit is None and not response.is_server_error:
                    return response
                trouble = f"answered {response.status_code}: {self._complaint(response)}"
            pause = self.patience.pause(pauses, 0)
            if limit is not None:
                trouble = f"limits requests for another {format_duration(limit)}"
                pause = limit if pause and limit <= _LONGEST_LIMIT else None
            elif method == "POST":
                pause = None
            if pause is None:
                hint = "" if self.token.value or limit is None else f" {self.token.remedy}"
                raise Unavailable(f"{self.api.host} {trouble}. {_AGAIN}{hint}")
            self.tell(f"{self.api.host} {trouble}. Trying again in {format_duration(pause)}.")
            pauses.append(pause)
            time.sleep(pause)

    def _followed(self, method: str, url: httpx.URL, fields: object) -> httpx.Response:
        """A renamed repository redirects. Left to httpx, a POST would become a GET."""
        for _ in range(_REDIRECTS):
            response = self.client.request(method, url, json=fields)
            if not response.next_request:
                return response
            if not self._is_ours(url := response.next_request.url):
                break
        raise LabError(
            f"{self.api.host} redirects to {self._quoted(str(url.copy_with(query=None)))}, and the "
            "lab does not follow. If the repository has moved, use its new address."
        )

    def _read(self, response: httpx.Response) -> Payload:
        status, token = response.status_code, self.token
        asked = f"{response.request.method} {response.url.copy_with(query=None)}"
        if response.is_success:
            with suppress(ValueError, RecursionError):
                return Payload(response.json())
            raise LabError(f"{asked} gave no JSON. {_CHECK}")
        fact = f"{asked} answered {status}: {self._complaint(response)}."
        if status in (401, 403):
            refused = f" The token from {token.origin} is refused." if token.value else ""
            kind = Forbidden if status == 403 else Unavailable
            raise kind(f"{fact}{refused} {token.remedy}")
        if status in (404, 410):
            raise Absent(
                f"{fact} {_CHECK} A private repository also "
                f"looks like this to one who may not see it. {token.remedy}"
            )
        raise LabError(f"{fact} Mend that, then run the same command.")

    def _complaint(self, response: httpx.Response) -> str:
        said = Payload(None)
        with suppress(ValueError, RecursionError):
            said = Payload(response.json())
        details = (
            e["message"].text or f"{e['field'].text} {e['code'].text}" for e in said["errors"]
        )
        parts = filter(str.strip, (said["message"].text or response.reason_phrase, *details))
        return self._quoted("; ".join(parts))

    def _quoted(self, text: str) -> str:
        return brief(redact(text, [self.token.value]), 300).rstrip(".")


def _limited_for(response: httpx.Response) -> float | None:
    """The seconds to wait, if it is a rate limit. GitHub says so with 403 as well as with 429."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if re.fullmatch(_SECONDS, after := headers.get("retry-after", "")):
        return max(float(after), 1)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and re.fullmatch(_SECONDS, reset):
        return max(float(reset) - time.time(), 0) + 1
    if response.status_code == 429 or "rate limit" in response.text.lower():
        return _UNSAID_LIMIT
    return None
