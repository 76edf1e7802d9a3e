"""Simulated people who use a site over HTTP as its pages do."""

import random
import time
from collections import Counter
from threading import Event
from typing import Any
from uuid import uuid4

import requests

from tests.sites import Site

SECONDS_PER_WRITE = 10
SECONDS_PER_CLICK = 5
PAGES = ("/", "/recordings/", "/calls/", "/catalogs/", "/statistics/", "/api/recordings/", "/api/annotations/")


class Visitor:
    """Opens a page, a picture or a sound every few seconds."""

    def __init__(self, site: Site, tapes: list[dict[str, Any]], seed: int) -> None:
        self.site, self.tapes, self.random = site, tapes, random.Random(seed)
        self.web = requests.Session()
        self.statuses: Counter[int] = Counter()
        """How often each HTTP status came. 0 is no answer."""

    def send(self, method: str, path: str, **options: Any) -> requests.Response | None:
        try:
            reply = self.web.request(method, self.site.url + path, timeout=120, **options)
        except requests.RequestException:
            self.statuses[0] += 1
            return None
        self.statuses[reply.status_code] += 1
        return reply

    def live(self, stop: Event) -> None:
        while not stop.wait(self.random.expovariate(1 / SECONDS_PER_CLICK)):
            tape = self.random.choice(self.tapes)
            start_s = self.random.uniform(0, tape["duration_s"] - 10)
            part = f"/api/recordings/{tape['id']}/{{}}/?start={start_s:.2f}&end={start_s + 10:.2f}"
            picture = part.format("spectrogram") + "&width=512&height=512&palette=raw"
            paths = [self.random.choice(PAGES), f"/recordings/{tape['id']}/", picture, part.format("audio")]
            self.send("GET", self.random.choice(paths))


class Annotator(Visitor):
    """Polls a tape each second, and draws, labels, moves, deletes and restores, sending each until it is taken."""

    def __init__(self, site: Site, tapes: list[dict[str, Any]], seed: int, name: str, labels: list[int]) -> None:
        super().__init__(site, tapes, seed)
        self.web.cookies.update(site.cookies(name))
        self.web.headers["X-CSRFToken"] = site.cookies(name)["csrftoken"]
        self.tape, self.labels = self.random.choice(tapes), labels
        self.calls: dict[str, dict[str, Any]] = {}
        """Each call as this person's acknowledged changes leave it."""
        self.acknowledged: list[tuple[str, int, str]] = []
        """The call, the version and the change_id of each."""
        self.saving_s: list[float] = []
        self.saved_at: dict[tuple[str, int], float] = {}
        """When each version of each of this person's calls was sent."""
        self.seen_at: dict[tuple[str, int], float] = {}
        """When a poll first brought each version of anybody's."""

    def live(self, stop: Event) -> None:
        changes, cursor = f"/api/recordings/{self.tape['id']}/changes/?start=0&end=20&proposals=true", 0
        while not stop.wait(self.random.uniform(0.9, 1.1)):
            if reply := self.send("GET", f"{changes}&since={cursor}"):
                cursor = (news := reply.json())["cursor"]
                for box in news["annotations"]:
                    self.seen_at.setdefault((box["id"], box["version"]), time.monotonic())
            if self.random.random() < 1 / SECONDS_PER_WRITE:
                self.write()

    def write(self) -> None:
        start_s = round(self.random.uniform(0, self.tape["duration_s"] - 2), 3)
        bounds = {"start_s": start_s, "end_s": round(start_s + 1.5, 3)}
        if not self.calls or self.random.random() < 0.25:
            uuid = str(uuid4())
            self.calls[uuid] = {"version": 0, "label": None, "deleted": False}
            self.save(uuid, "POST", "/api/annotations/", bounds, {"id": uuid, "recording": self.tape["id"]})
            self.send("POST", f"/api/annotations/{uuid}/analysis/")
            return
        uuid, call = self.random.choice(list(self.calls.items()))
        changes: list[dict[str, Any]] = [
            {"label": self.random.choice(self.labels)},
            {"deleted": not call["deleted"]},
            bounds,
        ]
        fields = self.random.choices(changes, (7, 2, 1))[0]
        self.save(uuid, "PATCH", f"/api/annotations/{uuid}/", fields, {"version": call["version"]})

    def save(self, uuid: str, method: str, path: str, fields: dict[str, Any], more: dict[str, Any]) -> None:
        change_id, began = str(uuid4()), time.monotonic()
        while not (reply := self.send(method, path, json={**fields, **more, "change_id": change_id})):
            if reply is not None and reply.status_code < 429:
                raise RuntimeError(f"A change was refused with {reply.status_code}: {reply.text}")
            time.sleep(1)
        self.saving_s.append(time.monotonic() - began)
        self.calls[uuid] |= {**fields, "version": reply.json()["saved_version"]}
        self.saved_at[uuid, self.calls[uuid]["version"]] = began
        self.acknowledged.append((uuid, self.calls[uuid]["version"], change_id))
