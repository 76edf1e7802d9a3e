from annotations.people.models import Level
from annotations.threads.models import Comment, Notice
from tests.rights.case import Case
from tests.world import SECRET


def comment(world):
    """It mentions everybody."""
    on = {"box": world.annotation, "recording": world.recording, "author": world.user(Level.ANNOTATOR)}
    made, new = Comment.objects.get_or_create(**on, text=f"{SECRET} \"'><zz>")
    for level in (Level.ACCOUNT, Level.EXPERT, Level.ADMIN) if new else ():
        Notice.objects.create(person=world.user(level), comment=made, reason="mention")
    return [made.uuid]


def on_call(world):
    return {"call": comment(world) and world.annotation.uuid}


CASES = [
    Case("inbox", Level.ACCOUNT, data=on_call),
    Case("inbox", Level.ACCOUNT, "post", data=lambda world: {"read": 1}),
    Case("thread", Level.PUBLIC, args=lambda world: [world.annotation.uuid], private=True),
    Case("comments", Level.PUBLIC, data=on_call, private=True),
    Case("comments", Level.ANNOTATOR, "post", data=lambda world: {**on_call(world), "text": "Hello"}, private=True),
]
