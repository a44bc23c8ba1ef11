import os
import shutil

import pytest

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
