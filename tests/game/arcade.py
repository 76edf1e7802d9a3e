"""A site whose puzzles and probes are laid out by the test, so that no matcher has to run."""

from annotations.calls.choices import Status
from annotations.game.models import Lineup, Player, Puzzle, Round, place_of
from annotations.people.models import Level
from annotations.recordings.models import Collection

TYPES = ["N1", "N2", "N3", "N4", "N5", "N6"]


class Arcade:
    def __init__(self, world):
        self.world = world
        self.shelf = world.add_recording(collection=Collection.objects.create(name="Shelf"))
        self.references = {name: self.verified(name) for name in TYPES}

    def verified(self, name):
        fields = {"label": self.world.label(name), "status": Status.VERIFIED, "end_s": 1.3}
        return self.world.draw(self.shelf, self.world.user(Level.EXPERT), **fields)

    def _lineup(self, call, **of):
        references = [reference.call_id for reference in self.references.values()]
        media = {"picture": b"picture", "sound": b"sound", "duration_s": 1}
        return Lineup.objects.create(
            collection=self.world.collection, references=references, **media, **place_of(call), **of
        )

    def puzzle(self, call=None):
        call = (call or self.world.draw()).call
        return self._lineup(call, puzzle=Puzzle.objects.create(call=call, **place_of(call))).puzzle

    def proposal(self):
        return self.world.propose(self.world.recording, start_s=2, end_s=3, score=0.9)

    def probe(self, name="N1"):
        call = self.verified(name).call
        return self._lineup(call, known=call)

    def player(self, name, outcomes=()):
        """Somebody at the game, whose earlier probes had these outcomes."""
        player = Player.objects.create(person=self.world.user(Level.ACCOUNT, name))
        shown = {"left_type": self.world.label("N1"), "right_type": self.world.label("N2"), "probe": True}
        where = {"collection": self.world.collection, "recording": self.shelf, "answered_at": self.shelf.added_at}
        Round.objects.bulk_create(Round(player=player, outcome=outcome, **shown, **where) for outcome in outcomes)
        return Seat(self.world.client(Level.ACCOUNT, name), player)


class Seat:
    def __init__(self, client, player):
        self.client, self.player = client, player

    def ask(self, holding=None):
        return self.client.post("/api/game/rounds/", {"holding": holding and holding.uuid})

    def deal(self, holding=None):
        """The stored round behind what the API sends, if it sends one."""
        sent = self.ask(holding).json()["round"]
        return sent and Round.objects.get(uuid=sent["id"])

    def answer(self, round_, choice):
        return self.client.put(f"/api/game/rounds/{round_.uuid}/answer/", {"choice": choice})

    def hears(self, name, round_=None):
        """Answer as somebody who takes the call for this type."""
        round_ = round_ or self.deal()
        sides = {round_.left_type.name: "left", round_.right_type.name: "right"}
        return self.answer(round_, sides.get(name, "neither")).json()


def shown(round_):
    return {round_.left_type.name, round_.right_type.name}
