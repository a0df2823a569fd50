import threading

import pytest

from copilot.cancel import Background, CancelToken
from copilot.errors import Interrupted


def test_the_work_gives_its_result_to_each_who_asks():
    work = Background(lambda: 7)
    assert [work.result(CancelToken()) for _ in range(2)] == [7, 7]


def test_its_error_is_raised_in_the_waiter():
    with pytest.raises(ZeroDivisionError):
        Background(lambda: 1 / 0).result(CancelToken())


def test_a_waiter_who_gives_up_leaves_the_work_to_others():
    may_end, cancel = threading.Event(), CancelToken()
    work = Background(may_end.wait)
    threading.Timer(0.01, cancel.cancel).start()
    with pytest.raises(Interrupted):
        work.result(cancel)
    may_end.set()
    assert work.result(CancelToken()) is True
