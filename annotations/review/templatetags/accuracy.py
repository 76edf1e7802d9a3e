from collections.abc import Iterable
from typing import Any

from django import template

from annotations.game.skill import skills
from annotations.people.models import RightsRequest, User
from annotations.review.figures.agreement import with_experts

register = template.Library()


@register.simple_tag
def track_records(reader: User, people: Iterable[User], requests: Iterable[RightsRequest]) -> dict[int, Any]:
    """Accuracy against the experts and skill in the game, for all who are on a page at once."""
    ids = {someone.pk for someone in people} | {asked.person_id for asked in requests}
    accuracy, skill = with_experts(reader, ids).by_person, skills(ids)
    return {pk: {"accuracy": accuracy[pk], "skill": skill.get(pk)} for pk in ids}


@register.filter
def of(records: dict[int, Any], pk: int) -> Any:
    return records[pk]
