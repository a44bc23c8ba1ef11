from hashlib import sha256

from lab.bench.arms.subject import digests_of
from lab.bench.settings import Subject
from tests.world import write


def test_two_programs_of_one_name_each_have_a_digest(tmp_path):
    write(tmp_path, {"cli/main": "one", "server/main": "two"})
    subject = Subject("tool", (f"{tmp_path}/cli/main",), mcp=(f"{tmp_path}/server/main",))
    one, two = (sha256(text).hexdigest() for text in (b"one", b"two"))
    assert digests_of(subject) == {"main": one, "main (2)": two}
