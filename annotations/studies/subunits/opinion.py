"""What the latest subunit study makes of one call."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from analysis.subunits.model import SubunitModel
from analysis.subunits.segmentation import Subunit
from analysis.subunits.study import MOST_SUBUNITS
from analysis.voices.voices import VOICES, Voices
from annotations.calls.models import Call
from annotations.people.models import Visitor
from annotations.studies.models import Study


def second_opinion(call: Call, voices: Voices, subunits: Sequence[Subunit], visitor: Visitor) -> dict[str, Any] | None:
    """What a subunit study makes of a call.

    The study is one that may be seen, of the catalog of the call's label or else of those of its collection.
    """
    if not 0 < max(sum(part.voice == voice for part in subunits) for voice in VOICES) <= MOST_SUBUNITS:
        return None
    own = call.label and call.label.catalog_id
    finished = Study.objects.visible_to(visitor).filter(model__isnull=False, repeats=None)
    studies = finished.filter(catalog__in=[own] if own else call.recording.collection.applicable_catalogs())
    study = studies.only("model").order_by("pk").last()
    if not study or not study.model:
        return None
    return asdict(SubunitModel.from_json(study.model).judge(voices, subunits)) | {
        "study": str(study),
        "page": study.get_absolute_url(),
        "error": study.model["error"],
        "types": study.model["labels"],
        "learned_from": study.inputs.filter(box__call=call, label__in=study.model["labels"], is_other=False).exists(),
    }
