"""Publish samples to streamd, and read its predictions. One file; Python 3.10 or later.

    from streamd import Publisher, subscribe

    with Publisher("rig1", ["piezo1", "piezo2"], rate=4e6) as rig:
        rig.send(samples)  # shape (frames, 2): a NumPy array, or any buffer

    for subject, message in subscribe("streamd.predictions.>"):
        print(subject, message.get("ttf_s"))

Both take url, user, password, token and tls_ca, which default to the STREAMD_NATS,
STREAMD_USER, ... variables. Run as a program, it prints the messages on a subject.
"""

import contextlib
import json
import logging
import math
import os
import queue
import select
import socket
import ssl
import sys
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from typing import Any
from urllib.parse import unquote, urlsplit

TIMEOUT = 30.0  # seconds to wait for the server, or for the daemon's answer
CHUNK_BYTES = 256 << 10
FORMATS = {"b1": "int8", "h2": "int16", "i4": "int32", "l4": "int32", "f4": "float32"}
FORMATS |= {"d8": "float64"}  # by a buffer's struct code and item size
LOGIN_ADVICE = (
    ": give the right user= and password=, or token=; or set STREAMD_USER and STREAMD_PASSWORD"
)

log = logging.getLogger("streamd")


class StreamdError(Exception):
    """The server or the daemon refused something."""


class Connection:
    """As much of the NATS client protocol as streamd needs."""

    def __init__(self, url: str = "", **login: str) -> None:
        if unknown := login.keys() - {"user", "password", "token", "tls_ca"}:
            raise TypeError(f"unknown options: {sorted(unknown)}")

        def setting(name: str) -> str:
            return login.get(name) or os.environ.get(f"STREAMD_{name.upper()}", "")

        url = url or setting("nats") or "nats://127.0.0.1:4222"
        address = urlsplit(url if "://" in url else f"nats://{url}")
        self._socket = socket.create_connection((address.hostname, address.port or 4222), 5)
        self._socket.settimeout(TIMEOUT)
        with self._socket.makefile("rb") as greeting:
            line = greeting.readline(1 << 16)
        if not line.startswith(b"INFO "):
            raise ConnectionError(f"{address.hostname}:{address.port} is not a NATS server")
        info = json.loads(line[5:])
        if info.get("tls_required") or address.scheme == "tls" or setting("tls_ca"):
            context = ssl.create_default_context(cafile=setting("tls_ca") or None)
            self._socket = context.wrap_socket(self._socket, server_hostname=address.hostname)

        self.max_payload: int = info["max_payload"]
        self._error: Exception | None = None
        self._lock = threading.Lock()
        self._messages: queue.Queue[tuple[str, bytes] | None] = queue.Queue(10_000)
        self._pongs = threading.Semaphore(0)
        threading.Thread(target=self._read, daemon=True).start()
        hello = {"verbose": False, "headers": True, "no_responders": True, "name": "streamd.py"}
        # As in other NATS clients, nats://name@host gives a token, unless a password goes with it.
        name = unquote(address.username or "")
        hello["pass"] = setting("password") or unquote(address.password or "")
        is_token = address.password is None and not hello["pass"]
        hello["user"] = setting("user") or ("" if is_token else name)
        hello["auth_token"] = setting("token") or (name if is_token else "")
        self._write(f"CONNECT {json.dumps(hello)}\r\n".encode())
        self.flush()

    def publish(
        self, subject: str, data: bytes | memoryview, headers: dict[str, Any], reply: str = ""
    ) -> None:
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        block = f"NATS/1.0\r\n{lines}\r\n".encode()
        command = f"HPUB {subject} {reply} {len(block)} {len(block) + len(data)}\r\n"
        self._write(b"".join((command.encode(), block, data, b"\r\n")))

    def subscribe(self, subject: str) -> None:
        self._write(f"SUB {_checked(subject, '')} {uuid.uuid4().hex}\r\n".encode())
        self.flush()

    def next_message(self, timeout: float | None = None) -> tuple[str, bytes]:
        try:
            message = self._messages.get(timeout=timeout)
        except queue.Empty:
            raise TimeoutError(f"no answer in {timeout} s") from None
        if message is None:
            raise self._error or ConnectionError("the connection is closed")
        return message

    def flush(self) -> None:
        """Return once the server has taken all that was sent."""
        self._write(b"PING\r\n")
        if not self._pongs.acquire(timeout=TIMEOUT) or self._error:
            raise self._error or TimeoutError("the NATS server does not answer")

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _write(self, data: bytes) -> None:
        with self._lock:
            if self._error:
                raise self._error
            self._socket.sendall(data)

    def _read(self) -> None:
        # The server drops a client that leaves its PINGs unanswered, so this is a thread.
        pending = bytearray()
        try:
            while True:
                while (end := pending.find(b"\r\n")) < 0:
                    pending += self._receive()
                verb, *fields = pending[:end].decode().split()
                size = int(fields[-1]) + 2 if verb in ("MSG", "HMSG") else 0
                while len(pending) < end + 2 + size:
                    pending += self._receive()
                self._take(verb, fields, bytes(pending[end + 2 : end + size]))
                del pending[: end + 2 + size]
        except (OSError, ValueError, StreamdError) as error:
            self._error = error
            self._pongs.release()
            self._messages.put(None)

    def _receive(self) -> bytes:
        # Two threads must not use a TLS socket at once, so wait first and read under the lock.
        select.select([self._socket], [], [], 1)
        with self._lock:
            self._socket.setblocking(False)
            try:
                if data := self._socket.recv(1 << 16):
                    return data
                raise ConnectionError("the NATS server closed the connection")
            except (BlockingIOError, ssl.SSLWantReadError):
                return b""
            finally:
                self._socket.settimeout(TIMEOUT)

    def _take(self, verb: str, fields: list[str], body: bytes) -> None:
        if verb == "PING":
            self._write(b"PONG\r\n")
        elif verb == "PONG":
            self._pongs.release()
        elif verb == "-ERR":
            # Connecting again cures the server's other complaints, such as a stale connection.
            kind = StreamdError if "Violation" in (text := " ".join(fields)) else ConnectionError
            advice = LOGIN_ADVICE if "Authorization" in text else ""
            raise kind(f"the NATS server says {text}{advice}")
        elif verb in ("MSG", "HMSG"):
            self._messages.put((fields[0], body[int(fields[-2]) if verb == "HMSG" else 0 :]))


class Publisher:
    """One run of a rig's samples, or of its own measurements, which need no channels or rate.

    By default it never waits for the daemon, as suits a live rig. If the server goes away it
    logs a warning, counts the frames in `lost` and reconnects; the daemon sees the gap.
    With acknowledged=True, as suits a file, it waits for each answer and raises on any error.
    scale multiplies the samples to the model's unit, such as volts to counts.
    """

    def __init__(
        self,
        rig: str,
        channels: Sequence[str] = (),
        rate: float = 0,
        *,
        scale: float | None = None,
        acknowledged: bool = False,
        prefix: str = "streamd",
        **connection: str,
    ) -> None:
        names = [channels] if isinstance(channels, str) else channels
        self.channels = [_checked(name, ".*>,") for name in names]
        self.index = 0  # of the next frame
        self.lost = 0
        self._row_time: float | None = None  # of the newest row of inputs
        self._rate = float(rate)
        self._origin: float | None = None  # the Unix time of frame 0, once frames are dated
        self._prefix, self._rig = _checked(prefix, "*>"), _checked(rig, ".*>")
        self._headers: dict[str, Any] = {
            "Streamd-Channels": ",".join(self.channels),
            "Streamd-Rate": self._rate,
            "Streamd-Run": uuid.uuid4().hex[:12],
        }
        if scale is not None:
            self._headers["Streamd-Scale"] = float(scale)
        self._options = connection
        self._connection: Connection | None = Connection(**connection)
        self._reconnecting: threading.Thread | None = None
        self._inbox = f"_INBOX.{uuid.uuid4().hex}" if acknowledged else ""
        if acknowledged:
            self._origin = time.time()  # a file's stress may follow long after its samples
            self._connection.subscribe(self._inbox)

    def send(self, samples: object, raw_format: str = "int16le") -> None:
        """Send any number of frames, shaped (frames, channels) or flat and interleaved.

        An array knows its own type; raw_format is that of plain bytes.
        """
        if not self.channels:
            raise ValueError("to send samples, give the Publisher its channels and rate")
        data, name, size = _encode(samples, len(self.channels), raw_format)
        frame = size * len(self.channels)
        limit = self._connection.max_payload // 2 if self._connection else CHUNK_BYTES
        step = max(min(CHUNK_BYTES, limit) // frame, 1) * frame
        self._follow_wall_clock(len(data) // frame)
        for start in range(0, len(data), step):
            chunk = data[start : start + step]
            headers = self._headers | {"Streamd-Format": name, "Streamd-Index": self.index}
            if self._origin is not None and self._rate > 0:
                headers["Streamd-Time"] = _date(self._origin + self.index / self._rate)
            self.index += len(chunk) // frame
            if not self._publish("samples", chunk, headers):
                self.lost += len(chunk) // frame

    def send_inputs(self, channel: str, /, **values: float) -> None:
        """Send one row of the rig's own measurements, in place of samples. NaN is a missing value.

        time is in seconds from any zero, and by default is now. shear_stress is not an input:
        the daemon finds the failures in it.
        """
        self._row_time = float(values.pop("time", time.time()))
        row = {name: float(v) if math.isfinite(v) else None for name, v in values.items()}
        data = json.dumps(row | {"time": self._row_time, "run": self._headers["Streamd-Run"]})
        if not self._publish("inputs", data.encode(), {}, _checked(channel, ".*>")):
            self.lost += 1

    def skip(self, frames: int) -> None:
        """Pass over frames that the rig did not capture."""
        self.index += int(frames)

    def mark_failure(self, index: int | None = None) -> None:
        """Mark a failure at a frame of this run; by default, at the newest frame or row."""
        mark: dict[str, float] = {"index": self.index if index is None else int(index)}
        if index is None and not self.channels and self._row_time is not None:
            mark = {"time": self._row_time}
        self._publish("failures", json.dumps(mark).encode(), {})

    def send_stress(self, value: float, index: int | None = None) -> None:
        """Send the shear stress at a frame of this run. The daemon finds the failures in it.

        By default it is that of the newest frame or row, or in a live rig's samples that of now.
        From then on a live rig's samples carry their times, so that both are on one clock.
        """
        at = time.time()
        if self.channels and self._rate > 0:
            if self._origin is None:
                self._origin = at - self.index / self._rate
            if index is not None or self._inbox:
                at = self._origin + (self.index if index is None else int(index)) / self._rate
        elif self._row_time is not None:
            at = self._row_time
        if math.isfinite(value):
            reading = {"time": _date(at), "value": float(value)}
            self._publish("stress", json.dumps(reading).encode(), {})

    def close(self) -> None:
        """Wait until the server has everything, and disconnect."""
        if self._connection:
            with contextlib.closing(self._connection):
                self._connection.flush()

    def __enter__(self) -> "Publisher":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _follow_wall_clock(self, frames: int) -> None:
        """Date a live rig's frames afresh after a pause, or once its clock has drifted."""
        if self._origin is not None and not self._inbox:
            origin = time.time() - (self.index + frames) / self._rate
            if abs(origin - self._origin) > 1 + frames / self._rate:
                self._origin = origin

    def _publish(
        self, branch: str, data: bytes | memoryview, headers: dict[str, Any], channel: str = ""
    ) -> bool:
        subject = f"{self._prefix}.{branch}.{self._rig}" + (f".{channel}" if channel else "")
        if self._connection:
            try:
                self._connection.publish(subject, data, headers, self._inbox)
                if self._inbox:
                    self._await_answer(self._connection)
                return True
            except OSError as error:
                if self._inbox:
                    raise
                log.warning("samples are being lost: %s", error)
                self._connection.close()
                self._connection = None
        if not (self._reconnecting and self._reconnecting.is_alive()):
            self._reconnecting = threading.Thread(target=self._reconnect, daemon=True)
            self._reconnecting.start()
        return False

    def _reconnect(self) -> None:
        try:
            self._connection = Connection(**self._options)
            log.warning("reconnected; %d frames lost so far", self.lost)
        except (OSError, StreamdError) as error:
            log.info("cannot reconnect: %s", error)
            time.sleep(0.5)  # the next chunk tries again

    def _await_answer(self, connection: Connection) -> None:
        _, answer = connection.next_message(TIMEOUT)
        if not answer:  # the server's way to say that nobody subscribes
            raise StreamdError(f"no daemon takes the rig {self._rig}")
        if not (ack := json.loads(answer))["ok"]:
            raise StreamdError(f"{ack['code']}: {ack['error']}")


def subscribe(subject: str, **connection: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield (subject, message) for ever. It raises ConnectionError if the server goes away."""
    with contextlib.closing(Connection(**connection)) as server:
        server.subscribe(subject)
        while True:
            found, data = server.next_message()
            yield found, json.loads(data)


def _encode(samples: Any, channels: int, raw_format: str) -> tuple[memoryview, str, int]:  # noqa: ANN401
    """Return the samples as interleaved bytes, with their format's name and size."""
    view = memoryview(samples)
    if isinstance(view.obj, bytes | bytearray) and view.format == "B":
        sizes = {name: int(code[1]) for code, name in FORMATS.items()}
        name, size = raw_format, sizes.get(raw_format.removesuffix("le").removesuffix("be"), 0)
    else:
        order, size = view.format[:-1], view.itemsize
        big = order in (">", "!") or order != "<" and sys.byteorder == "big"
        name = FORMATS.get(f"{view.format[-1]}{size}", "")
        name += "" if name in ("", "int8") else "be" if big else "le"
    if not name or not size:
        found = name or getattr(samples, "dtype", view.format)
        raise ValueError(f"samples of type {found}: convert them to int16, int32 or float32")
    if view.ndim not in (1, 2) or view.ndim == 2 and view.shape and view.shape[1] != channels:
        raise ValueError(f"the shape is {view.shape}; it must be (frames, {channels})")
    if view.nbytes % (size * channels):
        raise ValueError(f"{view.nbytes} bytes are not whole frames of {channels} {name}")
    if not view.c_contiguous or not view.nbytes:
        view = memoryview(getattr(samples, "tobytes", view.tobytes)())
    return view.cast("B"), name, size


def _date(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat()  # noqa: UP017


def _checked(name: str, forbidden: str) -> str:
    if not name or not name.isprintable() or any(c in name for c in f" {forbidden}"):
        raise ValueError(f"{name!r} must be printable text without any of {f' {forbidden}'!r}")
    return name


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        for _, message in subscribe(sys.argv[1] if sys.argv[1:] else "streamd.predictions.>"):
            print(json.dumps(message), flush=True)
