import pytest
from django.contrib.auth.models import AnonymousUser

from annotations.core.prepared import STATEMENTS, prepared
from annotations.people.models import Level
from annotations.recordings.models import Collection


def visible(visitor, ids, other_than=""):
    return Collection.objects.visible_to(visitor).filter(pk__in=ids).exclude(name=other_than)


def test_each_visitor_gets_their_own_rows_from_shared_statements(world):
    collections = [Collection.objects.create(name=f"{n}%s", private=n > 0) for n in range(3)]
    people = [world.user(Level.ANNOTATOR, name) for name in ("ada", "ben")]
    for collection, person in zip(collections[1:], people, strict=True):
        collection.members.add(person)
    ids, rows = [each.pk for each in collections], prepared(visible)
    for visitor in (world.user(Level.ADMIN), *people, AnonymousUser(), None):
        for some in (ids, ids[1:], ids[:1], []):
            assert rows(visitor, some, "x") == list(visible(visitor, some, "x"))
        assert rows(visitor, ids, "0%s") == list(visible(visitor, ids, "0%s"))
    assert len(STATEMENTS[visible]) == 4 * 2
    collections[1].members.clear()
    assert rows(people[0], ids, "x") == collections[:1]


@pytest.mark.parametrize(
    "build",
    [
        lambda person: person.collections.all(),
        lambda person: Collection.objects.filter(pk__in=list(Collection.objects.values_list("pk", flat=True))),
        lambda person: Collection.objects.all() if person.pk > 1 else Collection.objects.none(),
    ],
)
def test_a_query_that_would_keep_one_calls_values_is_refused(world, build):
    with pytest.raises(TypeError):
        prepared(build)(world.user(Level.ANNOTATOR))


def test_an_id_too_large_for_the_database_is_not_found(world):
    assert world.client().get(f"/recordings/{10**30}/").status_code == 404
