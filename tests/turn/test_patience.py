from lab.turn.driver import ALL_NIGHT, BRIEFLY, LONGEST_PAUSE, LONGEST_WAIT, NEVER


def test_it_sleeps_until_a_stated_reset_unless_that_is_past_the_bound():
    assert ALL_NIGHT.pause([], 3600) == 3601
    assert ALL_NIGHT.pause([], LONGEST_WAIT + 1) is None
    assert ALL_NIGHT.pause([], -3600) == 5


def pauses(patience, reset_in=0):
    taken = []
    while (seconds := patience.pause(taken, reset_in)) is not None:
        taken.append(seconds)
    return taken


def test_without_a_reset_it_backs_off_and_then_gives_up():
    taken = pauses(ALL_NIGHT)
    assert taken[:4] == [5, 10, 20, 40]
    assert max(taken) == LONGEST_PAUSE
    assert LONGEST_WAIT - LONGEST_PAUSE < sum(taken) <= LONGEST_WAIT


def test_without_wait_a_reset_is_not_waited_for():
    assert (pauses(BRIEFLY, 3600), pauses(NEVER, 1)) == ([1, 2, 4], [])
