"""What is particular to GitHub."""

from collections.abc import Iterator

from lab.forge.address import GITHUB
from lab.forge.api import CiResult, Forge, Issue, Pull, ReviewComment, code_comment
from lab.forge.token import Token, token_in
from lab.forge.web import Payload
from lab.formats import LabError, brief
from lab.process.asking import printed_by

_REMEDY = (
    "Set GH_TOKEN, or run `gh auth login`. To publish, a token must be able to write the "
    "repository's contents, issues and pull requests. A fine-grained token cannot read CI's checks."
)
_THREADS = """query($id: ID!, $after: String) { node(id: $id) { ... on PullRequest {
  reviewThreads(first: 100, after: $after) {
    nodes { isResolved comments(first: 1) { nodes { id } } }
    pageInfo { hasNextPage endCursor } } } } }"""
_GREEN = ("success", "neutral", "skipped")


class GitHub(Forge):
    pulls, links_every_page = "pull", True

    def _api(self) -> str:
        root = self.address.root
        return "https://api.github.com" if root == GITHUB else f"{root}/api/v3"

    def _token(self) -> Token:
        if (token := token_in(("GH_TOKEN", "GITHUB_TOKEN"), _REMEDY)).value:
            return token
        printed = printed_by("gh", "auth", "token", "--hostname", self.address.host)
        return Token(printed, "`gh auth token`", _REMEDY)

    def blockers(self, issue: Issue) -> list[Issue]:
        """An issue counts these and its parts, which spares most a request."""
        if issue.payload["issue_dependencies_summary"]["total_blocked_by"].value == 0:
            return []
        return self._issues_under(issue, "dependencies/blocked_by")

    def parts(self, issue: Issue) -> list[Issue]:
        if issue.payload["sub_issues_summary"]["total"].value == 0:
            return []
        return self._issues_under(issue, "sub_issues")

    def _on_the_code(self, pull: Pull, reviews: list[Payload]) -> Iterator[ReviewComment]:
        rows = list(self.web.pages(f"{self.path}/pulls/{pull.number}/comments"))
        nodes = self._resolved(pull) if rows else set()
        resolved = {row["id"].number for row in rows if row["node_id"].text in nodes}
        for row in rows:
            if (row["in_reply_to_id"] or row["id"]).number not in resolved:
                yield code_comment(row, (row["line"] or row["original_line"]).number)

    def _resolved(self, pull: Pull) -> set[str]:
        """The first comment of each resolved thread. Only GraphQL tells, and it needs a token."""
        found: set[str] = set()
        asked = {"id": pull.payload["node_id"].text}
        try:
            while asked["id"]:
                said = self.web.send("POST", "../graphql", query=_THREADS, variables=asked)
                if error := next(iter(said["errors"]), None):
                    raise LabError(brief(error["message"].text))
                threads = said["data"]["node"]["reviewThreads"]
                for thread in (thread for thread in threads["nodes"] if thread["isResolved"]):
                    found |= {first["id"].text for first in thread["comments"]["nodes"]}
                if not threads["pageInfo"]["hasNextPage"]:
                    break
                asked["after"] = threads["pageInfo"]["endCursor"].text
        except LabError as error:
            self.web.tell(
                f"Resolved threads count as open, since GitHub did not name them: {error}"
            )
        return found

    def ci_results(self, commit: str) -> list[CiResult]:
        """Actions and apps report check runs, and older services statuses."""
        results = super().ci_results(commit)
        for row in self.web.pages(f"{self.path}/commits/{commit}/check-runs", "check_runs"):
            parts = (row["output"][key].text for key in ("title", "summary"))
            summary = "\n\n".join(filter(None, parts))
            details = (row["html_url"] or row["details_url"]).text
            result = CiResult(row["name"].text, "green", summary, details)
            if row["status"].text != "completed":
                result = result._replace(state="pending")
            elif row["conclusion"].text not in _GREEN:
                result = result._replace(state="red", summary=summary or row["conclusion"].text)
            results.append(result)
        return results
