from uuid import UUID

from annotations.game.models import Player, Round
from annotations.people.models import Level, User
from tests.rights.case import Case

ROUND = UUID(int=1)


def answer(world):
    """A round is its player's alone, so it is dealt to whoever signed in last."""
    asking = User.objects.exclude(last_login=None).order_by("last_login").last() or world.user(Level.ACCOUNT)
    shown = {"collection": world.collection, "recording": world.recording}
    types = {"left_type": world.label("N4"), "right_type": world.label("N9")}
    player = Player.objects.get_or_create(person=asking)[0]
    Round.objects.update_or_create(uuid=ROUND, defaults={"player": player, **shown, **types})
    return {"choice": "left"}


CASES = [
    Case("game", Level.PUBLIC),
    Case("game-service-worker", Level.PUBLIC),
    Case("game-rounds", Level.ACCOUNT, "post"),
    Case("game-answer", Level.ACCOUNT, "put", lambda world: [ROUND], answer, private=True),
    Case("game-practice", Level.PUBLIC),
    Case("game-player", Level.ACCOUNT, "patch", data=lambda world: {"listed": True}),
    Case("game-standings", Level.ACCOUNT),
]
