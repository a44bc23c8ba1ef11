"""Which kind of forge an address is on."""

from lab.forge.address import GITHUB, Address
from lab.forge.api import Forge
from lab.forge.gitea import Gitea
from lab.forge.github import GitHub
from lab.formats import LabError
from lab.store.settings import Settings

FORGES: dict[str, type[Forge]] = {"github": GitHub, "gitea": Gitea}


def forge_for(address: Address, settings: Settings) -> type[Forge]:
    """Nothing is guessed, since the kind decides which token goes to that host."""
    if address.root == GITHUB:
        return GitHub
    if not settings.forge:
        raise LabError(
            f"the lab does not know which forge {address.root} is. "
            "Write `forge: gitea` or `forge: github` in lab.yaml. If that is only an alias for "
            "ssh, name the real address with -to."
        )
    return FORGES[settings.forge]
