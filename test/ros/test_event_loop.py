"""How long a message has waited, with whatever the middleware says of it."""

import time

import pytest
from support import wait_for

rclpy = pytest.importorskip("rclpy")
PAUSE = 0.3


@pytest.fixture
def poll(namespace):
    """Return what sends messages and reads how long each waited, after a change to its info."""
    from std_msgs.msg import Bool

    from nsl_ros.nodes.event_loop import EventLoop

    context = rclpy.Context()
    context.init(args=[])
    node = rclpy.create_node("poller", namespace=namespace, context=context)
    loop, heard = EventLoop(node), []
    subscription = node.create_subscription(Bool, "topic", heard.append, 10)
    publisher = node.create_publisher(Bool, "topic", 10)
    wait_for(publisher.get_subscription_count)

    def poll(change, before=0.0, after=0.0):
        """Return `waited`, and the most that the message can really have waited."""
        loop.drain(subscription)
        time.sleep(before)
        sent = time.monotonic()
        publisher.publish(Bool())
        time.sleep(after)
        wait_for(lambda: loop.take(subscription))
        loop.message_info = change(loop.message_info)
        return loop.waited(), time.monotonic() - sent

    yield poll
    node.destroy_node()
    context.try_shutdown()


def sent_only(info, ahead=0.0):
    return {"source_timestamp": info["source_timestamp"] + int(1e9 * ahead)}


STAMPED = {
    "as it is": lambda info: info,
    "no arrival": lambda info: {**info, "received_timestamp": 0},
    "the take as arrival": lambda info: {**info, "received_timestamp": time.time_ns()},
}
UNSTAMPED = {"nothing": lambda info: {}, "a slow clock": lambda info: sent_only(info, -60)}


@pytest.mark.parametrize("name", [*STAMPED, *UNSTAMPED])
def test_a_message_that_lay_in_the_queue_is_known_to_have_waited(poll, name):
    waited, most = poll({**STAMPED, **UNSTAMPED}[name], after=PAUSE)
    assert PAUSE / 2 < waited < most + PAUSE


@pytest.mark.parametrize("name", STAMPED)
def test_a_fresh_message_is_fresh_even_after_a_pause(poll, name):
    waited, most = poll(STAMPED[name], before=PAUSE, after=0.05)
    assert waited < most + 0.01


def test_a_clock_that_is_ahead_does_not_make_an_old_message_fresh(poll):
    poll(lambda info: sent_only(info, PAUSE))
    assert poll(lambda info: sent_only(info, PAUSE), after=PAUSE)[0] >= PAUSE
