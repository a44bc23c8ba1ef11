"""What the phases share: the ticket, its commits, and how a verdict is given."""

from collections.abc import Iterable
from functools import cached_property

from lab.fleet.branch import Branch, branch_for
from lab.fleet.member import Member, is_ticket, read_fleet
from lab.formats import LabError, listed
from lab.git.checkout import Checkout, checkout_of, reset
from lab.git.revision import Revision
from lab.store.protocol import Verdict
from lab.turn.phase import Phase

_PROMPT_CHARS = 24_000
_PATHS = 200


class TicketPhase(Phase):
    """A phase of one ticket of a fleet. `head` is the commit that it starts from."""

    @property
    def head(self) -> str:
        return self.state.commit or ""

    @cached_property
    def member(self) -> Member:
        if not is_ticket(self.state):
            raise LabError(
                f"{self.repo} has no ticket. The ticket set is run by "
                "`sense-lab fleet DIR -repo NAME`."
            )
        return Member(self.state)

    @cached_property
    def branch(self) -> Branch:
        return branch_for(self.member)

    @property
    def checkout(self) -> Checkout:
        return checkout_of(self.state)

    def fleet(self) -> dict[str, Member]:
        return read_fleet(self.lab, self.member.fleet, self.settings)

    def frozen(self) -> str:
        """The commit whose tests count. It moves to a newer base, or takes in held-out tests."""
        for attempt in reversed(self.history.attempts):
            said = attempt.phase, attempt.verdict
            if moved := attempt.facts.get("frozen"):
                return str(moved)
            if said in (("freeze", "FROZEN"), ("merge", "CONFLICT")):
                return attempt.commit or ""
            if said == ("merge", "RED"):
                return self.branch.git("rev-parse", f"{attempt.commit}^")
            if attempt.verdict and attempt.phase in self.state.plans.graph.once:
                break
        resume = self.invoke("resume", "-from", "begin", "-why", "...")
        raise LabError(f"its tests were never frozen. Go back: {resume}")

    def move_to(self, commit: str) -> None:
        """Onto a newer base, whose dependencies may differ: `setup` will run again."""
        reset(self.checkout, commit)

    def revision(self, commit: str) -> Revision:
        return Revision(self.branch.git, commit)

    def put_back(self, paths: Iterable[str], origin: str, message: str) -> str:
        """A commit after the head, in which `paths` are as they were at `origin`."""
        head, message = self.revision(self.head), f"{self.repo}: {message}"
        return head.taking(self.revision(origin), paths, message).commit

    def say(
        self,
        verdict: str,
        table: str,
        commit: str | None = None,
        whole: str | None = None,
        anchor: str | None = None,
    ) -> Verdict:
        """The artifact is `whole`, else the table. A commit is always named, or whatever a gate
        left in the checkout would become one."""
        self.artifact.write_text(f"{whole or table}\n", errors="replace")
        return Verdict(verdict, cut(table), anchor, commit or self.head)


def cut(text: str, most: int = _PROMPT_CHARS) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[the middle is in the full file]\n{text[-most // 2 :]}"


def named(paths: Iterable[str]) -> str:
    return listed(paths, _PATHS)
