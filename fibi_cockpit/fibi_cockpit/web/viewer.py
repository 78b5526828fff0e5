"""One open page. A feed sends its next message once the page has taken the last."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Coroutine
from typing import Any

from aiohttp import web

from fibi_cockpit.voice.assistant import Speaker

VIDEO = "video"
SALIENCY = "saliency"
NEWS = "news"
GALLERY = "gallery"
PLAN = "plan"
REPLY = "reply"

_SMOOTHING = 0.2
_REPLIES_KEPT = 32


class _Feed:
    def __init__(self, depth: int = 1) -> None:
        """Only the newest `depth` messages wait, so a slow page skips the others."""
        self.waiting: deque[tuple[float, bytes | str]] = deque(maxlen=depth)
        self.offered, self.taken = asyncio.Event(), asyncio.Event()
        self.sent_at = time.monotonic()
        self.delay_s: float | None = None


class Viewer(Speaker):
    def __init__(self, socket: web.WebSocketResponse) -> None:
        super().__init__()
        self.wants_saliency = False
        self.gallery_pages = 1
        self._socket = socket
        self._feeds = {name: _Feed() for name in (VIDEO, SALIENCY, NEWS, GALLERY, PLAN)}
        self._feeds[REPLY] = _Feed(_REPLIES_KEPT)
        self._up_to_date_at = time.monotonic()
        self._tasks: dict[asyncio.Task[None], bool] = {}
        for feed in self._feeds.values():
            self.spawn(self._pump(feed))

    @property
    def busy(self) -> int:
        """How many of its requests are under way."""
        return len(self._tasks) - len(self._feeds)

    @property
    def video_delay_s(self) -> float | None:
        """From a frame's arrival here until the page has said that it is drawn."""
        return self._feeds[VIDEO].delay_s

    @property
    def request_age_s(self) -> float:
        """The longest that the request just read can have been under way.

        A socket keeps its order, so the page made the request after it took the last news that
        it has acknowledged. That news left at a known time, and the page's own clock is not needed.
        """
        return time.monotonic() - self._up_to_date_at

    def send(self, feed: str, content: bytes | str, arrived: float | None = None) -> None:
        self._feeds[feed].waiting.append((arrived or time.monotonic(), content))
        self._feeds[feed].offered.set()

    def taken(self, feed: str) -> None:
        self._feeds[feed].taken.set()
        if feed == NEWS:
            self._up_to_date_at = self._feeds[NEWS].sent_at

    def spawn(self, work: Coroutine[Any, Any, None], vital: bool = False) -> None:
        """Only `vital` work outlives the page."""
        self._tasks[task := asyncio.create_task(work)] = vital
        task.add_done_callback(self._tasks.pop)

    def close(self) -> None:
        for task, vital in self._tasks.items():
            if not vital:
                task.cancel()

    async def _pump(self, feed: _Feed) -> None:
        with contextlib.suppress(ConnectionError):
            while await feed.offered.wait():
                arrived, content = feed.waiting.popleft()
                if not feed.waiting:
                    feed.offered.clear()
                feed.taken.clear()
                feed.sent_at = time.monotonic()
                if isinstance(content, str):
                    await self._socket.send_str(content)
                else:
                    await self._socket.send_bytes(content)
                await feed.taken.wait()
                took_s = time.monotonic() - arrived
                feed.delay_s = took_s + (1 - _SMOOTHING) * ((feed.delay_s or took_s) - took_s)
