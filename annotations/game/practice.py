"""Rounds that count for nothing, and so come with their answer: from the catalog or, failing that, simulated."""

import random
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from django.db.models import Exists, OuterRef

from annotations.calls.models import Call
from annotations.core.errors import Refused, Unavailable
from annotations.game.media import MARGIN_S, RATE, Media, media_of, reference_media
from annotations.game.models import Lineup
from annotations.people.models import Visitor
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Catalog, Label

NEITHER_SHARE = 0.2
SIMULATED_SNR_DB = (10, 20)
DRILLED_CALLS = 40
"""How many of a type's verified calls are drilled, beside its exemplars."""

Example = TypeVar("Example")


@dataclass(frozen=True)
class Practice:
    """The call, then the left and the right option."""

    media: list[Media]
    types: list[str]
    sources: list[Collection]
    simulated: bool


def practice_for(visitor: Visitor) -> Practice:
    """A round of exemplars, whose types the catalog shows this visitor anyway. Real catalogs come first.

    Exemplars that are ready as probes are left out while enough others remain.
    """
    is_probe = Exists(Lineup.objects.filter(known=OuterRef("pk")))
    for catalog in Catalog.objects.order_by("simulated", "?"):
        by_type, without_probes = defaultdict(list), defaultdict(list)
        exemplars = Call.objects.visible_to(visitor).exemplars([catalog])
        for pk, name, parent_name, probe in exemplars.values_list("pk", "label__name", "label__parent__name", is_probe):
            by_type[parent_name or name].append(pk)
            if not probe:
                without_probes[parent_name or name].append(pk)
        if picked := _pick(without_probes) or _pick(by_type):
            with suppress(Unavailable):
                return _of_calls(picked)
    return _simulated()


def drill_for(visitor: Visitor, ids: Sequence[int]) -> Practice:
    """A call of one of these types. Its rivals are the others or, for a single type, the rest of its catalog."""
    labels = Label.objects.visible_to(visitor).exclude(catalog=None)
    chosen = list(labels.filter(pk__in=ids, parent=None))
    if not chosen:
        raise Refused("Choose the call types to drill from a catalog.")
    by_type: dict[str, set[int]] = defaultdict(set)
    exemplars = Call.objects.visible_to(visitor).exemplars(Catalog.objects.filter(labels__in=chosen))
    for pk, name, parent_name in exemplars.values_list("pk", "label__name", "label__parent__name"):
        by_type[parent_name or name].add(pk)
    names = {label.name for label in chosen}
    for label in chosen:
        verified = Call.objects.visible_to(visitor).references().analysable().labelled(label).order_by("-pk")
        by_type[label.name].update(verified.values_list("pk", flat=True)[:DRILLED_CALLS])
    examples = {name: list(calls) for name, calls in by_type.items() if calls}
    among_themselves = {name: calls for name, calls in examples.items() if name in names}
    if picked := _pick(among_themselves) or _pick(examples, names):
        return _of_calls(picked)
    raise Refused("A drill needs two verified calls of a chosen type, and one of another type.")


def _of_calls(picked: list[tuple[str, int]]) -> Practice:
    calls = [Call.objects.select_related("recording__collection").get(pk=pk) for _, pk in picked]
    media, sources = list(map(reference_media, calls)), [call.recording.collection for call in calls]
    return Practice(media, [name for name, _ in picked], sources, any(each.simulated for each in sources))


def _pick(by_type: Mapping[str, Sequence[Example]], wanted: Container[str] | None = None) -> list[tuple[str, Example]]:
    """A call and two options, or nothing if there are too few."""
    paired = [name for name, examples in by_type.items() if len(examples) >= 2 and name in (wanted or by_type)]
    if not paired or len(by_type) < 2:
        return []
    truth = random.choice(paired)
    call, twin = random.sample(by_type[truth], 2)
    rivals = random.sample([name for name in by_type if name != truth], min(len(by_type) - 1, 2))
    options = [(name, random.choice(by_type[name])) for name in rivals]
    if len(options) < 2 or random.random() >= NEITHER_SHARE:
        options[1:] = [(truth, twin)]
    return [(truth, call), *random.sample(options, 2)]


def _simulated() -> Practice:
    # These load SciPy, which the site can start without.
    from analysis.simulation.calls import simulate_call
    from analysis.simulation.noise import mix, simulate_noise
    from analysis.simulation.repertoire import REPERTOIRE

    picked = _pick({call_type.name: [call_type, call_type] for call_type in REPERTOIRE})
    media, rng = [], np.random.default_rng()
    for _, call_type in picked:
        call = simulate_call(call_type, rng, RATE)
        noise = simulate_noise(call.span[1] + 2 * MARGIN_S, rng, RATE)
        media.append(media_of(mix(call.clip, noise, rng.uniform(*SIMULATED_SNR_DB), MARGIN_S, call.band)))
    return Practice(media, [name for name, _ in picked], [], simulated=True)
