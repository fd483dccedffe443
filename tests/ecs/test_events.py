import pytest

from ecs.events import Events


def test_every_handler_hears_events_in_the_order_of_emission():
    events, heard = Events(), []

    def first(number):
        if number == 1:
            events.emit(2)
            events.emit("three")
        heard.append(("first", number))

    events.subscribe(int, first)
    events.subscribe(int, lambda number: heard.append(("second", number)))
    events.subscribe(str, heard.append)
    events.emit(1)
    events.emit(True)  # a subclass is another kind of event
    assert heard == [("first", 1), ("second", 1), ("first", 2), ("second", 2), "three"]


def test_subscriptions_change_from_the_next_event():
    events, heard = Events(), []

    def hand_over(number):
        events.unsubscribe(int, hand_over)
        events.subscribe(int, heard.append)

    events.subscribe(int, hand_over)
    events.emit(1)
    events.emit(2)
    assert events.has_subscribers(int)
    events.unsubscribe(int, heard.append)
    events.emit(3)
    assert (heard, events.has_subscribers(int)) == ([2], False)


def test_a_handler_that_raises_does_not_jam_later_events():
    events, heard = Events(), []
    events.subscribe(int, lambda number: heard.append(6 // number))
    with pytest.raises(ZeroDivisionError):
        events.emit(0)
    events.emit(2)
    assert heard == [3]


def test_a_handler_that_raises_costs_no_other_handler_or_event():
    events, heard = Events(), []
    events.subscribe(int, lambda number: 6 // number)
    events.subscribe(int, heard.append)
    events.defer([1, 0, 0, 2])
    with pytest.raises(ZeroDivisionError) as raised:
        events.flush()
    assert (heard, len(raised.value.__notes__)) == ([1, 0, 0, 2], 1)


def test_ctrl_c_stops_at_once_and_leaves_the_other_events_for_later():
    events, heard = Events(), []

    def handler(number):
        if not number:
            raise KeyboardInterrupt
        heard.append(number)

    events.subscribe(int, handler)
    events.defer([1, 0, 2])
    with pytest.raises(KeyboardInterrupt):
        events.flush()
    assert heard == [1]
    events.flush()
    assert heard == [1, 2]
