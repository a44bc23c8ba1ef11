from lab.git.command import Git
from lab.git.git_dir import EXCLUDES, GLOBAL_ATTRIBUTES
from lab.git.habits import habits_of
from tests.world import write


def test_the_files_that_the_users_settings_name_last_are_read(world):
    source = world.repository()
    write(source, {"first": "*.old\n", "last": "*.log\n", "forms": "*.txt text\n"})
    write(source, {".git/more": "[Core]\nExcludesFile = last\nattributesFile = forms\n"})
    world.git(source, "config", "core.excludesFile", "first")
    world.git(source, "config", "include.path", "more")
    habits = habits_of(Git(source, world.env, user_config=True))
    assert habits[EXCLUDES].startswith(b"*.log\n")
    assert habits[GLOBAL_ATTRIBUTES] == b"*.txt text\n"
