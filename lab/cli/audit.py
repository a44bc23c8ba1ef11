from lab.cli.output import emit, say
from lab.cli.verb import json_flag, lab_flag, repo_argument, verb
from lab.formats import Exit, counted
from lab.store.audit import Findings, audit
from lab.store.lab import Lab


@verb("sense-lab audit demo", {0: "everything is as written", 1: "something differs"})
@repo_argument("[ID]", required=False)
@json_flag
@lab_flag
def command(repo: str | None, as_json: bool, lab: Lab) -> int:
    """Check the hash chain and every artifact's digest.

    Names what differs, earliest first. Without ID, every repository.
    """
    lab.require_folder()
    if repo is not None:
        lab.require(repo)
    audits = {name: audit(lab, name) for name in ([repo] if repo else lab.repos())}
    if as_json:
        emit(*({"repo": name, "ok": not f.problems, **f._asdict()} for name, f in audits.items()))
    else:
        lines = [_text(name, findings) for name, findings in audits.items()]
        say("\n".join(lines) or "There is no repository to audit.")
    return Exit.ERROR if any(findings.problems for findings in audits.values()) else 0


def _text(repo: str, findings: Findings) -> str:
    if findings.problems:
        more = len(findings.problems) - 1
        rest = f" ({counted(more, 'more difference')}; -json lists them.)" if more else ""
        return f"{repo} is not as written. {findings.problems[0]}{rest}"
    checked = f"{counted(findings.records - findings.unhashed, 'record')} and "
    checked += counted(findings.artifacts, "artifact")
    by_hand = (
        f" {findings.unhashed} kept by hand have no hash to check." if findings.unhashed else ""
    )
    return f"{repo}: {checked} are as written.{by_hand}"
