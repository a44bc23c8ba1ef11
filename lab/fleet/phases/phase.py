"""What the phases share: the ticket, its commits, and how a verdict is given."""

from collections.abc import Iterable
from functools import cached_property

from lab.fleet.branch import Branch, branch_for
from lab.fleet.member import Member, is_ticket, read_fleet
from lab.fleet.scope import seen_from
from lab.formats import LabError, listed
from lab.formats.excerpt import excerpt
from lab.git.checkout import Checkout, checkout_of
from lab.git.revision import Revision
from lab.store.protocol import Verdict
from lab.turn.phase import Phase
from lab.turn.setup import release

TABLE_CHARS = 24_000
LISTED = 200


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

    @cached_property
    def base(self) -> str:
        return self.branch.base_of(self.member)

    def frozen(self) -> str:
        if frozen := self.branch.frozen_of(self.member):
            return frozen
        resume = self.invoke("resume", "-from", "begin", "-why", "...")
        raise LabError(f"its tests were never frozen. Go back: {resume}")

    def release(self) -> None:
        """Free its checkout. The next agent gets a new one, in which `setup` runs again."""
        release(self.checkout)

    def named(self, paths: Iterable[str]) -> str:
        """Paths from the top, as an agent in the fleet's folder would type them."""
        return listed((seen_from(self.member.prefix, path) for path in paths), LISTED)

    def unkept(self, phase: str) -> list[str]:
        """A sentence on what its last attempt wrote in vain, if it did."""
        attempt = self.member.last(phase)
        if not (attempt and attempt.ignored):
            return []
        return [
            f"These are ignored by git or inside a submodule, so they were not kept: "
            f"{self.named(attempt.ignored)}. If the work needs one, put it elsewhere, or change "
            "the rule that `git check-ignore -v PATH` names."
        ]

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
        return Verdict(verdict, excerpt(table, TABLE_CHARS), anchor, commit or self.head)
