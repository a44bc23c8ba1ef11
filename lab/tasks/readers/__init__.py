"""One reader for each kind of source, and the choice among them."""

from lab.formats import LabError, brief, listed
from lab.git.source import Source
from lab.store.files import shown
from lab.tasks.readers import backlog, beads, gh, ralph, review, speckit, tracker
from lab.tasks.request import ImportRequest, TaskFormat

FORMATS = (
    TaskFormat("the https:// address of a repository or an issue", tracker.find, tracker.read),
    TaskFormat("that of a pull request", review.find, review.read),
    TaskFormat("`gh issue list --json`", gh.find, gh.read),
    TaskFormat("Backlog.md", backlog.find, backlog.read),
    TaskFormat("spec-kit's tasks.md", speckit.find, speckit.read),
    TaskFormat("Ralph's prd.json", ralph.find, ralph.read),
    TaskFormat("beads' issues.jsonl", beads.find, beads.read),
)


def recognise(request: ImportRequest) -> tuple[TaskFormat, ImportRequest]:
    """The format of the one list that the source is or holds, and the request for that list."""
    found = [(format, str(place)) for format in FORMATS for place in format.find(request)]
    if len(found) == 1:
        format, place = found[0]
        return format, request._replace(source=place)
    typed = brief(Source(request.source).public)
    if found:
        places = listed((shown(place) for _, place in found), 20)
        raise LabError(f"{typed} holds several task lists: {places}. Name one of them.")
    if request.path.is_file() and not request.path.stat().st_size:
        raise LabError(f"{typed} is empty. Export the list again.")
    fact = "is no task list that can be imported" if request.path.exists() else "does not exist"
    known = ", ".join(format.name for format in FORMATS)
    raise LabError(f"{typed} {fact}. Name a source in one of these formats: {known}.")
