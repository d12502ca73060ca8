"""The connections of a shared server: which one sent a request, and which have gone."""

import contextlib
import socket
import struct
import time
from collections.abc import Iterator

import zmq
from zmq.utils.monitor import recv_monitor_message

from glasstree.listener import has_message
from glasstree.protocol import Service

# The heartbeats are TCP's keepalive probes, which the kernel answers even for a suspended client.
# ZeroMQ's own would drop such a client.
PROBE_SECONDS = 10
SILENT_SECONDS = 60
UNKNOWN_CONNECTION = -1
# These are tcpi_retransmits and tcpi_last_ack_recv of Linux's struct tcp_info.
TCP_INFO = struct.Struct("=2xB53xI")


def _has_stopped_acknowledging(connection: int) -> bool:
    """TCP sends no probe while it repeats a reply, which it does for a quarter of an hour.

    TCP_USER_TIMEOUT would cut that short, but also drop a suspended client whose buffer is full.
    """
    try:
        with socket.fromfd(connection, socket.AF_INET, socket.SOCK_STREAM) as copy:
            info = copy.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, TCP_INFO.size)
    except OSError:  # It is an ipc connection, or has just been closed.
        return False
    retransmissions, silent_milliseconds = TCP_INFO.unpack(info)
    return bool(retransmissions and silent_milliseconds > 1000 * SILENT_SECONDS)


def _connection_of(frame: zmq.Frame) -> int:
    with contextlib.suppress(zmq.ZMQError):  # ZeroMQ does not say it for a peer of ZMTP 1.0.
        return int(frame.get(zmq.SRCFD))
    return UNKNOWN_CONNECTION


class Clients:
    """Answers requests on a ROUTER socket, as a REP socket would. A connection is its descriptor.

    A REP socket loses the next reply after a message with no envelope from a peer that has left:
    libzmq's router_t::rollback() then leaves it in the middle of the reply to that peer.
    """

    def __init__(self, service: Service) -> None:
        """The caller binds `listener`."""
        self.service = service
        self.listener: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.ROUTER)
        self.listener.setsockopt(zmq.TCP_KEEPALIVE, 1)
        self.listener.setsockopt(zmq.TCP_KEEPALIVE_IDLE, PROBE_SECONDS)
        self.listener.setsockopt(zmq.TCP_KEEPALIVE_INTVL, PROBE_SECONDS)
        self.listener.setsockopt(zmq.TCP_KEEPALIVE_CNT, SILENT_SECONDS // PROBE_SECONDS - 1)
        address = "inproc://connections"
        self.listener.monitor(address, zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self.events: zmq.Socket[bytes] = self.listener.context.socket(zmq.PAIR)
        self.events.setsockopt(zmq.LINGER, 0)
        self.events.setsockopt(zmq.RCVHWM, 0)  # ZeroMQ's thread would block on a full queue.
        self.events.connect(address)
        self.connected: set[int] = set()
        self.next_inspection = 0.0

    def _find_departed(self) -> Iterator[int]:
        while has_message(self.events):
            event = recv_monitor_message(self.events)
            connection = int(event["value"])
            if event["event"] == zmq.EVENT_ACCEPTED:
                self.connected.add(connection)
            else:
                self.connected.discard(connection)
                yield connection
        if time.monotonic() > self.next_inspection:
            self.next_inspection = time.monotonic() + 1
            yield from filter(_has_stopped_acknowledging, self.connected)

    def _release_departed(self) -> None:
        for connection in self._find_departed():
            self.service.release(connection)

    def answer_next(self) -> None:
        """Raises zmq.Again if no message arrives in time."""
        try:
            message = self.listener.recv_multipart(copy=False)
        except zmq.Again:
            self._release_departed()
            raise
        # This follows the receiving, since the sender may have the descriptor of one that left.
        self._release_departed()
        frames = [frame.bytes for frame in message]
        if b"" not in frames[:-1]:
            return
        body = frames.index(b"") + 1
        connection = _connection_of(message[-1])
        reply = self.service.answer(frames[body:], connection)
        self.listener.send_multipart([*frames[:body], reply])
        if connection != UNKNOWN_CONNECTION and connection not in self.connected:
            self.service.release(connection)
