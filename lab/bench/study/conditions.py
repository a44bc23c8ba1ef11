"""Who answers in a run: what is recorded at consent, and checked again before the launch."""

import os

from lab.agents.kind import Agent
from lab.bench.arms.subject import REPO_MAP, subjects_of
from lab.bench.index import repo_map
from lab.bench.settings import NONE, Subject, read_subjects
from lab.bench.study.member import ArmTerms
from lab.formats.shell import scripts_of
from lab.store.files import digest
from lab.store.lab import Lab
from lab.store.settings import Settings


def arm_terms(
    lab: Lab, settings: Settings, agent: Agent, model: str | None, subject: str
) -> ArmTerms:
    """It holds no path of the lab's, so that a lab can move."""
    terms = ArmTerms(subject, agent.name, agent.command, model)
    located = subjects_of(lab, settings).get(subject)
    if subject == NONE or not located:
        return terms
    written = settings.section(read_subjects).get(subject, REPO_MAP)
    tool = {key: list(getattr(written, key)) for key in ("command", "setup", "mcp")}
    programs = {
        os.path.basename(path): digest(os.path.realpath(path)) for path in programs_of(located)
    }
    return terms._replace(
        tool=tool | {"name": written.name, "hint": located.hint}, programs=programs
    )


def programs_of(subject: Subject) -> list[str]:
    """Each command's program, and the script that an interpreter is given.

    Any other file that a command names may be one that the subject writes.
    """
    if subject is REPO_MAP:
        return [repo_map.__file__]
    argvs = filter(None, (subject.command, subject.setup, subject.mcp))
    words = (word for argv in argvs for word in (argv[0], *scripts_of(argv)))
    return [word for word in dict.fromkeys(words) if os.path.isabs(word) and os.path.isfile(word)]
