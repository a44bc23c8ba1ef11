"""One repository on a forge: what GitHub and Gitea do alike, and what each must say for itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

from lab.forge.address import Address
from lab.forge.token import Token
from lab.forge.web import Absent, Payload, Web
from lab.formats import LabError
from lab.turn.progress import Tell

_LATEST = 50


class Issue(NamedTuple):
    """`repository` is its `owner/name`. A pull request that an issue needs is one too."""

    repository: str
    number: int
    title: str
    body: str
    labels: tuple[str, ...]
    is_open: bool
    is_pull: bool
    payload: Payload


class Pull(NamedTuple):
    """`head` is its branch, in a repository of `owner`'s, and `commit` is that branch's tip."""

    number: int
    state: Literal["open", "merged", "closed"]
    title: str
    body: str
    owner: str
    head: str
    base: str
    commit: str
    payload: Payload


class Comment(NamedTuple):
    id: int
    body: str


class ReviewComment(NamedTuple):
    """What a reviewer wrote. `id` is unique in its pull request. One on the code has a `path`."""

    id: str
    author: str
    body: str
    path: str = ""
    line: int = 0
    hunk: str = ""


class CiResult(NamedTuple):
    """One of a commit's checks. `details` is the address of its log."""

    name: str
    state: Literal["pending", "green", "red"]
    summary: str
    details: str


class Forge(ABC):
    """`path` is the repository's in the API. `pulls` is the word for them in a web address."""

    pulls: str
    links_every_page: bool

    def __init__(self, address: Address, tell: Tell) -> None:
        self.address, self.path = address, f"repos/{address.slug}"
        self.token = self._token()
        self.web = Web(self._api(), self.token, address.is_loopback, self.links_every_page, tell)

    @abstractmethod
    def _api(self) -> str: ...

    @abstractmethod
    def _token(self) -> Token: ...

    @abstractmethod
    def blockers(self, issue: Issue) -> list[Issue]: ...

    @abstractmethod
    def parts(self, issue: Issue) -> list[Issue]:
        """Its sub-issues."""

    @abstractmethod
    def _on_the_code(self, pull: Pull, reviews: list[Payload]) -> Iterator[ReviewComment]:
        """Those of `reviews` that nobody has resolved."""

    def link(self, pull: Pull) -> str:
        return f"{self.address.home}/{self.pulls}/{pull.number}"

    @cached_property
    def _repository(self) -> Payload:
        return self.web.get(self.path)

    @property
    def default_branch(self) -> str:
        return self._repository["default_branch"].text

    def open_issues(self) -> list[Issue]:
        rows = self.web.pages(f"{self.path}/issues", state="open")
        return [issue for issue in map(self._issue, rows) if not issue.is_pull]

    def issue(self, number: int) -> Issue:
        return self._issue(self.web.get(f"{self.path}/issues/{number}"))

    def comments(self, issue: Address) -> list[Comment]:
        rows = self.web.pages(f"repos/{issue.slug}/issues/{issue.number}/comments")
        return [Comment(row["id"].number, row["body"].text) for row in rows]

    def add_comment(self, issue: Address, body: str) -> None:
        self.web.send("POST", f"repos/{issue.slug}/issues/{issue.number}/comments", body=body)

    def edit_comment(self, issue: Address, comment: Comment, body: str) -> None:
        self.web.send("PATCH", f"repos/{issue.slug}/issues/comments/{comment.id}", body=body)

    def pull(self, number: int) -> Pull:
        return _pull(self.web.get(f"{self.path}/pulls/{number}"))

    def open_pull_from(self, owner: str, head: str) -> Pull | None:
        """Only GitHub can be asked for a head."""
        if owner == self.address.owner:  # who may have given the repository away since
            owner = self._repository["owner"]["login"].text or owner
        rows = self.web.pages(f"{self.path}/pulls", state="open", head=f"{owner}:{head}")
        for pull in map(_pull, rows):
            if pull.head == head and pull.owner.casefold() in ("", owner.casefold()):
                return pull
        return None

    def ended_pull_at(self, commit: str) -> Pull | None:
        """Among the latest. Gitea forgets the name of a branch that was deleted."""
        rows = islice(self.web.pages(f"{self.path}/pulls", state="closed"), _LATEST)
        return next((pull for pull in map(_pull, rows) if pull.commit == commit), None)

    def add_pull(self, owner: str, head: str, **fields: str) -> Pull:
        if owner != self.address.owner:
            head = f"{owner}:{head}"
        return _pull(self.web.send("POST", f"{self.path}/pulls", head=head, **fields))

    def edit_pull(self, pull: Pull, **fields: str) -> None:
        self.web.send("PATCH", f"{self.path}/pulls/{pull.number}", **fields)

    def review(self, pull: Pull) -> list[ReviewComment]:
        """What reviewers still ask for. A reviewer's approval ends what they asked for before."""
        rows = self.web.pages(f"{self.path}/pulls/{pull.number}/reviews")
        reviews = [row for row in rows if row["state"].text != "PENDING"]
        asked: list[ReviewComment] = []
        for review in reviews:
            state, author = review["state"].text, review["user"]["login"].text
            if state == "APPROVED":
                asked = [each for each in asked if each.author != author]
            elif review["body"].text.strip() and not (state == "DISMISSED" or review["dismissed"]):
                asked.append(ReviewComment(f"r{review['id'].number}", author, review["body"].text))
        return [*asked, *self._on_the_code(pull, reviews)]

    def ci_results(self, commit: str) -> list[CiResult]:
        """The combined state is no use: with no status at all it is `pending`."""
        results = []
        for row in self.web.pages(f"{self.path}/commits/{commit}/status", "statuses"):
            said = row["state"].text or row["status"].text  # GitHub's word, and Gitea's
            result = CiResult(
                row["context"].text, "green", row["description"].text, row["target_url"].text
            )
            if said == "pending":
                result = result._replace(state="pending")
            elif said in ("failure", "error"):
                result = result._replace(state="red")
            results.append(result)
        return results

    def _issues_under(self, issue: Issue, name: str) -> list[Issue]:
        with suppress(Absent):  # an older server, or a repository that has them switched off
            rows = self.web.pages(f"{self.path}/issues/{issue.number}/{name}")
            return list(map(self._issue, rows))
        return []

    def _issue(self, row: Payload) -> Issue:
        named = row["repository"]["full_name"].text
        named = named or row["repository_url"].text.partition("/repos/")[2]
        return Issue(
            named or self.address.slug,
            row["number"].number,
            row["title"].text,
            row["body"].text,
            labels=tuple(label["name"].text or label.text for label in row["labels"]),
            is_open=row["state"].text == "open",
            is_pull=row["pull_request"].value is not None,
            payload=row,
        )


def _pull(row: Payload) -> Pull:
    if not row["number"].number:
        raise LabError("the forge gave a pull request no number. Check `forge` in lab.yaml.")
    state: Literal["open", "merged", "closed"] = "open"
    if row["state"].text != "open":
        state = "merged" if row["merged"] or row["merged_at"] else "closed"
    head = row["head"]
    return Pull(
        row["number"].number,
        state,
        row["title"].text,
        row["body"].text,
        owner=head["repo"]["owner"]["login"].text,
        head=head["ref"].text,
        base=row["base"]["ref"].text,
        commit=head["sha"].text,
        payload=row,
    )


def code_comment(row: Payload, line: int) -> ReviewComment:
    return ReviewComment(
        f"c{row['id'].number}",
        row["user"]["login"].text,
        row["body"].text,
        row["path"].text,
        line,
        row["diff_hunk"].text,
    )
