"""The one error type. Expected outcomes are returned, not raised."""

from lab.formats.codes import Exit


class LabError(Exception):
    """One or more problems a person can mend, each stated as the fact, then the remedy."""

    def __init__(self, *problems: str, code: Exit = Exit.ERROR) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems
        self.code = code
