"""Serves the page, its photos and its WebSocket."""

from __future__ import annotations

import asyncio
import base64
import json
import math
import time
from collections.abc import Awaitable
from pathlib import Path

from aiohttp import WSCloseCode, WSMsgType, web

from fibi_cockpit.blimp import Blimp
from fibi_cockpit.helm import Helm
from fibi_cockpit.photos import Photos
from fibi_cockpit.telemetry import Telemetry
from fibi_cockpit.voice.assistant import Assistant
from fibi_cockpit.voice.intents import Intent
from fibi_cockpit.web.guard import Allowance, Guard
from fibi_cockpit.web.viewer import GALLERY, NEWS, PLAN, REPLY, SALIENCY, VIDEO, Viewer
from fibi_core.errors import FibiError
from fibi_core.json_text import as_json
from fibi_core.signals import Mode, Pick, Plan

MAX_VIEWERS, MAX_MESSAGE_BYTES, MAX_MESSAGES_A_SECOND = 16, 2048, 200

_PAGE = Path(__file__).parents[1] / "page"
_NEWS_EVERY_S = 0.1
_STALE_S = 0.7  # A stick's position that has been under way for longer is not flown.
_HEARTBEAT_S = 10.0
_MAX_UNDER_WAY = 4
_GALLERY_SIZE = 100


class Server:
    def __init__(self, blimp: Blimp, telemetry: Telemetry, photos: Photos, guard: Guard) -> None:
        self._blimp, self._telemetry, self._photos = blimp, telemetry, photos
        self._helm = Helm(blimp, telemetry)
        self.assistant = Assistant(self._helm, telemetry, photos, self._show)
        self.viewers: set[Viewer] = set()
        self._plan: Plan | None = None
        self._gains: dict[str, float] = {}
        self.app = web.Application(middlewares=[guard.check], client_max_size=MAX_MESSAGE_BYTES)
        self.app.router.add_get("/", self._page)
        self.app.router.add_get("/socket", self._socket)
        self.app.router.add_get("/photo", self._photo)
        self.app.router.add_static("/page", _PAGE)

    def on_frame(self, jpeg: bytes, arrived: float) -> None:
        for viewer in self.viewers:
            viewer.send(VIDEO, b"v" + jpeg, arrived)

    def on_saliency(self, jpeg: bytes) -> None:
        for viewer in self.viewers:
            if viewer.wants_saliency:
                viewer.send(SALIENCY, b"s" + jpeg)

    async def report(self) -> None:
        """Until it is cancelled."""
        while True:
            await asyncio.sleep(_NEWS_EVERY_S)
            if not self.viewers:
                continue
            if self._plan != self._telemetry.plan:
                self._plan = self._telemetry.plan
                for viewer in self.viewers:
                    self._send_plan(viewer)
            news: dict[str, object] = {
                "at": time.monotonic(),
                "recording_to": self._blimp.recording_to,
            }
            news |= {"feed": NEWS, "gains": self._gains, **self._telemetry.summary()}
            for viewer in self.viewers:
                viewer.send(NEWS, as_json(news, video_delay_s=viewer.video_delay_s))

    def _review_saliency(self) -> None:
        self._blimp.watch_saliency(any(each.wants_saliency for each in self.viewers))

    def _send_plan(self, viewer: Viewer) -> None:
        if plan := self._plan:
            fields = {**plan._asdict(), "cells": base64.b64encode(plan.cells).decode()}
            viewer.send(PLAN, as_json(feed=PLAN, path=list(self._telemetry.path.copy()), **fields))

    def _show(self, name: str | None, viewers: set[Viewer] | None = None) -> int:
        message = as_json(feed=GALLERY, names=self._photos.names()[:_GALLERY_SIZE], show=name)
        for viewer in viewers or self.viewers:
            viewer.send(GALLERY, message)
        return len(self.viewers)

    async def _page(self, _: web.Request) -> web.StreamResponse:
        return web.FileResponse(_PAGE / "index.html")

    async def _photo(self, request: web.Request) -> web.StreamResponse:
        try:
            return web.FileResponse(self._photos.find(request.query.get("name", ""))[1])
        except FibiError:
            raise web.HTTPNotFound from None

    async def _socket(self, request: web.Request) -> web.StreamResponse:
        if len(self.viewers) >= MAX_VIEWERS:
            raise web.HTTPServiceUnavailable(text=f"At most {MAX_VIEWERS} pages can be open.")
        socket = web.WebSocketResponse(
            heartbeat=_HEARTBEAT_S, max_msg_size=MAX_MESSAGE_BYTES, compress=False, timeout=0.5
        )
        await socket.prepare(request)
        self.viewers.add(viewer := Viewer(socket))
        allowance = Allowance(MAX_MESSAGES_A_SECOND)
        try:
            viewer.send(REPLY, as_json(feed=REPLY, modes=[mode.value for mode in Mode]))
            self._show(None, {viewer})
            self._send_plan(viewer)
            async for message in socket:
                if message.type is not WSMsgType.TEXT or not allowance.take():
                    raise ValueError
                self._obey(viewer, json.loads(message.data))
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            self._helm.release(viewer)
            await socket.close(code=WSCloseCode.POLICY_VIOLATION)
        finally:
            self._helm.release(viewer)
            self.viewers.discard(viewer)
            viewer.close()
            self._review_saliency()
        return socket

    def _obey(self, viewer: Viewer, request: object) -> None:
        """What stops the blimp never waits behind anything else."""
        match request:
            case ["taken", str(feed)]:
                viewer.taken(feed)
            case ["drive", int() | float() as at, list(sticks)]:
                forward, climb, turn = map(float, sticks)
                if not math.isfinite(forward + climb + turn):
                    raise ValueError
                if 0 <= time.monotonic() - at < _STALE_S:
                    self._helm.drive(viewer, (forward, climb, turn))
            case ["pick", int() | float() as x, int() | float() as y] if (
                0 <= x <= 1 and 0 <= y <= 1
            ):
                self._blimp.pick(Pick(x, y))
            case ["release"]:
                self._helm.release(viewer)
            case ["saliency", bool(wanted)]:
                viewer.wants_saliency = wanted
                self._review_saliency()
            case ["estop", True]:
                viewer.spawn(self._reply(viewer, self._helm.set_estop(True)), vital=True)
            case ["mode", "idle" | "land"]:
                viewer.spawn(self._reply(viewer, self._ask(viewer, request)), vital=True)
            case _ if viewer.busy >= _MAX_UNDER_WAY:
                viewer.send(REPLY, as_json(feed=REPLY, text="Busy. Try again in a moment."))
            case _:
                viewer.spawn(self._reply(viewer, self._ask(viewer, request)))

    async def _ask(self, viewer: Viewer, request: object) -> str | None:
        match request:
            case ["estop", False]:
                return await self._helm.set_estop(False)
            case ["mode", str(mode)] if mode.isascii():
                await self._helm.set_mode(mode)
                return ""
            case ["say", str(text)]:
                return (await self.assistant.answer(Intent.typed(text), viewer)).text
            case ["take"]:
                return self.assistant.take()
            case ["rename", str(old), str(new)]:
                return self.assistant.rename(old, new)
            case ["record", bool(wanted)]:
                return await self._blimp.record(wanted)
            case ["gains"]:
                self._gains = await self._blimp.gains()
                return None
            case ["gain", str(name), int() | float() as value] if (
                name in self._gains and abs(value) < 1e9
            ):
                await self._blimp.set_gain(name, float(value))
                self._gains = await self._blimp.gains()
                return f"{name} is now {value:g}, until the controller restarts."
        raise FibiError("That is no request that the cockpit knows. Reload the page.")

    async def _reply(self, viewer: Viewer, work: Awaitable[str | None]) -> None:
        try:
            text = await work
        except FibiError as error:
            text = str(error)
        except OSError as error:
            text = f"{error.filename}: {error.strerror}."
        if text is not None:
            viewer.send(REPLY, as_json(feed=REPLY, text=text))
