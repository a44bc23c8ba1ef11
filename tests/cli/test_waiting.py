from datetime import UTC, datetime

from freezegun import freeze_time

from lab.cli.waiting import BOUND, LONGEST, Waiter

MIDNIGHT = datetime(2030, 1, 1, tzinfo=UTC)


@freeze_time(MIDNIGHT)
def test_it_sleeps_until_a_stated_reset_unless_that_is_past_the_bound():
    assert Waiter().pause(MIDNIGHT.timestamp() + 3600) == 3601
    assert Waiter().pause(MIDNIGHT.timestamp() + BOUND + 1) is None
    assert Waiter().pause(MIDNIGHT.timestamp() - 3600) == 5


def test_without_a_reset_it_backs_off_and_then_gives_up():
    waiter = Waiter()
    pauses = list(iter(lambda: waiter.pause(None), None))
    assert pauses[:4] == [5, 10, 20, 40]
    assert max(pauses) == LONGEST
    assert BOUND - LONGEST < sum(pauses) <= BOUND
