import csv
import io

from annotations.matching.groups.models import Clustering, Member
from annotations.people.models import Level


def test_the_map_downloads_with_each_calls_place_and_each_groups_name(world):
    group = Clustering.objects.create(collection=world.collection).groups.create(number=1, label=world.label())
    for place, stray in enumerate([False, True]):
        call = world.propose(start_s=2 * place, end_s=2 * place + 1).call
        Member.objects.create(call=call, recording=world.recording, group=group, x=5000 * place, y=100, dropped=stray)
    expert, address = world.client(Level.EXPERT), f"/groups/{world.collection.pk}/map"
    rows = csv.DictReader(io.StringIO(expert.get(f"{address}.csv").getvalue().decode("utf-8-sig")))
    assert [(row["group_name"], float(row["x"])) for row in rows] == [("N4", 0), ("N4", 0.5)]
    assert ">N4<" in expert.get(f"{address}.svg").text
    assert expert.get(f"{address}.png").content.startswith(b"\x89PNG")
