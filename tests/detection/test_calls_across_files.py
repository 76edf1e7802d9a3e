import pytest
from django.contrib.auth.models import AnonymousUser

from annotations.calls.models import Box
from annotations.calls.saving.dismissals import dismiss
from annotations.calls.saving.edits import Edit
from annotations.detection.requests import scan_collection
from annotations.exchange.catalogs import import_catalog
from annotations.matching.web.serializers import with_states
from annotations.people.models import Level
from tests.simulated import cut_through_a_call


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_call_across_a_seam_is_one_proposal_typed_whole_whichever_file_comes_first(
    world, work, catalog_folder, order
):
    call, halves = cut_through_a_call()
    import_catalog(catalog_folder, "Simulated")
    files = {}
    for half in order:
        files[half] = world.add_recording(halves[half][1], name=halves[half][0])
        work()

    def near_the_seam():
        present = with_states(Box.objects.present(), AnonymousUser())
        assert not present.filter(recording=files[1], start_s__lt=0.5).exists()
        return present.get(recording=files[0], end_s__gt=call.start_s)

    whole = near_the_seam()
    assert (whole.start_s, whole.end_s) == pytest.approx((call.start_s, call.end_s), abs=0.2)
    assert whole.suggested_type_name == call.type_name
    if order[0]:
        dismiss(whole, Edit(world.user(Level.EXPERT)))
    scan_collection(world.collection, again=True)
    work()
    again = near_the_seam()
    assert (again.pk, again.end_s, again.state) == (whole.pk, whole.end_s, "dismissed" if order[0] else "open")
