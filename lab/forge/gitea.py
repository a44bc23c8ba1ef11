"""What is particular to Gitea."""

from collections.abc import Iterator

from lab.forge.api import Forge, Issue, Pull, ReviewComment, code_comment
from lab.forge.token import Token, token_in
from lab.forge.web import Payload

_REMEDY = "Set GITEA_TOKEN. To publish, a token needs the scopes write:repository and write:issue."


class Gitea(Forge):
    pulls, links_every_page = "pulls", False

    def _api(self) -> str:
        return f"{self.address.root}/api/v1"

    def _token(self) -> Token:
        return token_in(("GITEA_TOKEN",), _REMEDY)

    def blockers(self, issue: Issue) -> list[Issue]:
        return self._issues_under(issue, "dependencies")

    def parts(self, issue: Issue) -> list[Issue]:
        return []  # Gitea has no sub-issues

    def _on_the_code(self, pull: Pull, reviews: list[Payload]) -> Iterator[ReviewComment]:
        """A thread is the comments on one line of one commit. Only its first is marked resolved."""
        rows: list[Payload] = []
        for review in reviews:
            if review["comments_count"].value != 0:
                path = f"{self.path}/pulls/{pull.number}/reviews/{review['id'].number}/comments"
                rows += self.web.pages(path)
        resolved = {_thread(row) for row in rows if row["resolver"]}
        for row in sorted(rows, key=lambda row: row["id"].number):
            if _thread(row) not in resolved:
                yield code_comment(row, (row["position"] or row["original_position"]).number)


def _thread(row: Payload) -> tuple[object, ...]:
    return tuple(row[key].value for key in ("commit_id", "path", "position", "original_position"))
