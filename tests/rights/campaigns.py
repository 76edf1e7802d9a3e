from annotations.campaigns.models import Assignment, Campaign, Piece
from annotations.people.models import Level
from tests.rights.case import Case
from tests.world import SECRET


def campaign(world):
    made = Campaign.objects.filter(name=SECRET).first()
    if made is None:
        made = Campaign.objects.create(
            name=SECRET, collection=world.collection, author=world.user(Level.EXPERT), blind=False
        )
        piece = Piece.objects.create(campaign=made, recording=world.recording, channel=1, start_s=0, end_s=4)
        Assignment.objects.create(piece=piece, person=world.user(Level.ANNOTATOR))
    return [made.pk]


def people(world):
    return {"giver": world.user(Level.ANNOTATOR).pk, "taker": world.user(Level.ADMIN).pk, "keeps": 0}


CASES = [
    Case("campaigns", Level.ANNOTATOR, data=lambda world: {"with": campaign(world)}),
    Case("new-campaign", Level.EXPERT, args=lambda world: [world.collection.pk], private=True),
    Case("campaign", Level.ANNOTATOR, args=campaign, private=True),
    Case("next-piece", Level.ANNOTATOR, args=campaign, private=True),
    Case("reassign", Level.EXPERT, "post", campaign, people, private=True),
    Case("open-campaign", Level.EXPERT, "post", campaign, lambda world: {"sure": "on"}, private=True),
    Case("rename-campaign", Level.EXPERT, "post", campaign, lambda world: {"name": SECRET}, private=True),
    Case("cancel-campaign", Level.EXPERT, "post", campaign, lambda world: {"sure": "on"}, private=True),
    Case("campaign-agreement", Level.EXPERT, args=campaign, private=True),
    Case("campaign-table", Level.EXPERT, args=lambda world: [*campaign(world), "confusions"], private=True),
]
