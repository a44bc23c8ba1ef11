import os
import shutil

import pytest

from lab.forge.address import read_address
from lab.forge.kinds import FORGES
from tests.forge.gitea import GiteaRepository, GiteaServer
from tests.forge.github import GitHubRepository
from tests.forge.hosting import PROGRAMS


@pytest.fixture(scope="session")
def gitea_server(tmp_path_factory):
    if not (PROGRAMS / "gitea").exists():
        pytest.skip("needs Gitea: run `make test-forge`")
    if os.geteuid() == 0 and not shutil.which("bwrap"):
        pytest.skip("Gitea refuses root: needs bubblewrap, or another user")
    with GiteaServer(tmp_path_factory.mktemp("gitea")).running() as server:
        yield server


@pytest.fixture
def gitea(gitea_server):
    return GiteaRepository(gitea_server)


@pytest.fixture
def github(tmp_path_factory):
    repository = GitHubRepository(tmp_path_factory.mktemp("github"))
    with repository.front.running():
        yield repository


@pytest.fixture(params=["github", pytest.param("gitea", marks=pytest.mark.forge)])
def forge(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def client(monkeypatch):
    """Makes the lab's own client for a test forge, in this process and with no other token."""
    for name in ("GH_TOKEN", "GITHUB_TOKEN", "GITEA_TOKEN"):
        monkeypatch.delenv(name, raising=False)

    def connected(hosted):
        monkeypatch.setenv(*hosted.env, hosted.token)
        return FORGES[hosted.kind](read_address(hosted.address), print)

    return connected
