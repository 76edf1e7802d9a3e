"""A lab's work on the sample, so that every page has something to show."""

import json
from uuid import uuid4

import numpy as np
import requests
import soundfile

from tests.logbooks.scans import scanned

ADD_ROWS = """
import json
from annotations.people.links import password_reset_path
from annotations.people.models import Level
sample, player = Sample.objects.get(), User.objects.get(username="player")
tape, verified, boxed, faint = (Recording.objects.get(name__startswith=f"simulated-{n}") for n in range(1, 5))
deployment, call = tape.stations.get().deployment, verified.boxes.annotations().earliest("start_s")
Recording.objects.filter(pk=faint.pk).update(offered_start="2020-07-01T09:04:00+00:00")
RightsRequest.objects.create(person=player, level=Level.ANNOTATOR, message="I have heard many tapes.")
LabModel.objects.create(run=Run.objects.create(name="Ours"), rate=8000, window_s=1, labels=["orca"], state="stopped")
Collection.objects.create(name="Haro Strait")
rows = {
    "collection": sample.collection, "catalog": sample.catalog, "tape": tape, "verified": verified, "faint": faint,
    "side": Recording.objects.get(name__contains="tape-9001"), "type": call.label, "player": player,
    "deployment": deployment, "station": deployment.station, "encounter": Encounter.objects.latest("calls"),
    "pod": Pod.objects.get(name="X"), "class": Label.objects.create(name="walrus"),
    "field": LabField.objects.create(name="range", kind="number"),
    **{name: User.objects.get(username=name) for name in ("annotator", "colleague")},
}
ids = {name: row.pk for name, row in rows.items()}
print(json.dumps(ids | {"call": str(call.uuid), "reset": password_reset_path(player)}))
"""
TABLE = """file,start_s,end_s,label
simulated-4_20200701T090300Z.flac,1,2,SIM01
simulated-4_20200701T090300Z.flac,4,5,squeal
simulated-4_20200701T090300Z.flac,soon,9,SIM02
missing.flac,1,2,SIM01
"""
LOG = "Tape,Side,From,Date,Time,Notes\n9001,A,0:00,13 Aug 1987,14:05,Calm\n9002,B,0:00,some day,,\n"


class LabWork:
    """Does the work on a running site. `made` has the ids of things, and the paths that the work led to."""

    def __init__(self, site, folder):
        self.site = site
        site.add_people(player="account", annotator="annotator", colleague="annotator", expert="expert", admin="admin")
        self.made = json.loads(site.python(ADD_ROWS))
        soundfile.write(reset := folder / "19700101T000100Z.wav", np.random.default_rng(0).normal(0, 0.05, 8000), 8000)
        site.run("ingest", reset, "--collection", "Simulated sample", check=True)
        site.wait_until_idle()
        self.introduce_the_lab()
        self.release_twice()
        self.share_out()
        self.import_tables()
        self.curate()
        self.analyse()

    def post(self, path, fields=None, file=None, name="expert", file_field="file"):
        """Send a form that must be accepted. Returns the path that it leads to, once the workers are idle."""
        cookies, url = self.site.cookies(name), self.site.url + path.format_map(self.made)
        headers, files = {"X-CSRFToken": cookies["csrftoken"]}, file and {file_field: file}
        reply = requests.post(url, fields, files=files, cookies=cookies, headers=headers, timeout=90)
        assert reply.ok, reply.text
        assert reply.history or path.startswith("/api/"), reply.text
        self.site.wait_until_idle()
        return reply.url.removeprefix(self.site.url)

    def send(self, method, path, body, name):
        reply = self.site.api(method, path.format_map(self.made), body, name)
        assert reply.ok, reply.text
        return reply.json()

    def draw(self, name, start_s, **fields):
        box = {"recording": self.made["tape"], "start_s": start_s, "end_s": start_s + 1, "label": self.made["type"]}
        return self.send("post", "/api/annotations/", box | fields, name)

    def introduce_the_lab(self):
        words = {"name": "Simulated Strait Lab", "about": "We listen all year.", f"pod_{self.made['pod']}": "A family."}
        self.post("/lab/", words, ("logo.png", scanned("PNG", size=(200, 200))), name="admin", file_field="logo")

    def release_twice(self):
        self.post("/releases/new/", {"name": "First", "licence": "CC0"})
        self.draw("expert", 50, status="verified")
        self.post("/releases/new/", {"name": "Second", "licence": "CC0"})

    def share_out(self):
        """One campaign has ended with a disagreement, and another is under way."""
        people = {"people": [self.made["annotator"], self.made["colleague"]], "overlap": 100, "readers": 2}
        start = "/collections/{collection}/campaign/"
        ended = self.made["ended"] = self.post(start, people | {"name": "Spring", "named": "simulated-1"})
        for name, starts_s in (("annotator", (2, 10)), ("colleague", (2, 20))):
            for start_s in starts_s:
                self.draw(name, start_s)
        self.site.python("from django.utils.timezone import now; Assignment.objects.update(done_at=now())")
        self.post(f"{ended}open/", {"sure": "on"})
        self.made["campaign"] = self.post(start, people | {"name": "Autumn", "named": "simulated-4", "minutes": 0.5})

    def import_tables(self):
        self.made["imported"] = self.post("/imports/", file=("done.csv", "".join(TABLE.splitlines(True)[:2])))
        self.post(self.made["imported"], {"import": "all"})
        self.made["preview"] = self.post("/imports/", file=("calls.csv", TABLE))
        self.made["log"] = self.post("/imports/logbooks/", file=("log.csv", LOG))

    def curate(self):
        for name, size in (("1987_tape-9001A.png", (600, 800)), ("cover.png", (600, 700))):
            self.post("/api/collections/{collection}/pages/", file=(name, scanned("PNG", size=size)))
        self.post("/collections/{collection}/pages/attach/", {"all": 1})
        self.post(
            "/deployments/{deployment}/marks/", {"start": "2020-06-28 16:00", "end": "2020-06-28 17:00", "usable": "no"}
        )
        for start_s, status in ((30, "verified"), (40, "rejected")):
            verdict = {"version": 1, "change_id": str(uuid4()), "status": status, "comment": "Heard twice."}
            self.send("patch", f"/api/annotations/{self.draw('annotator', start_s)['id']}/", verdict, "expert")
        self.post("/account/tokens/", {"name": "Notebook"})
        for about in ("call", "encounter"):
            self.send("post", "/api/comments/", {about: self.made[about], "text": "Two whales, @expert?"}, "annotator")

    def analyse(self):
        chosen = {"catalog": self.made["catalog"], "collections": self.made["collection"]}
        self.made["evaluation"] = self.post("/evaluations/", chosen)
        self.made["study"] = self.post("/studies/", chosen | {"min_exemplars": 2, "splits": 2, "seed": 0})
        self.post("/api/collections/{collection}/groups/")
        judging = self.post("/detection/validations/", {"collection": self.made["collection"], "run": "own", "each": 3})
        self.made["validation"] = judging.removesuffix("judge/")
        self.site.python(
            "for each in Judgement.objects.order_by('pk')[2:]:"
            " each.answer, each.judge = each.pk % 4 > 0, User.objects.get(username='admin'); each.save()"
        )
