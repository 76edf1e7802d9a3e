"""No pod or ecotype is named for whales that fit no catalog, or against an expert's word."""

import pytest

from annotations.matching.models import Prediction
from annotations.people.models import Level
from annotations.vocabulary.models import Catalog
from tests.pages.archive import words
from tests.presence.test_encounters import curate, stored
from tests.presence.test_presence import states

RESIDENTS = "ecotype:Northern Resident"


def unmatched(lab, file, times_s, is_call=1):
    for start_s in times_s:
        call = lab.propose(file, start_s).call
        guess = {"suggestions": [{"confidence": 0.22 * is_call}], "alone": {"is_call": is_call}}
        Prediction.objects.create(call=call, key=call.key, **guess)


def typed(lab, file, names):
    lab.label("S19")
    for number, name in enumerate(names):
        lab.propose(file, 200 + 3 * number, name)


def test_calls_that_match_nothing_speak_for_other_whales(lab, command):
    file = lab.file(0)
    typed(lab, file, ["S01", "S03", "S04"] * 2)
    assert (stored(lab)[0].likely_pods, states(lab, 1, of=RESIDENTS)) == ("J", ["detected"])
    unmatched(lab, file, range(0, 45, 3))
    (row,) = command("encounters", "--json")[1]
    assert (row["pods"], row["likely_ecotype"], row["other_whales"] > 0.9) == ([], None, True)
    assert row["evidence"][-1] == "15 clear calls that match no type in any catalog"
    assert states(lab, 1, of="pod:J") == states(lab, 1, of=RESIDENTS) == ["unexamined"]
    assert "The calls fit no catalog well enough" in words(lab.get(stored(lab)[0].get_absolute_url()))


def test_faint_calls_and_calls_that_wait_for_a_type_say_nothing_of_the_population(lab):
    file = lab.file(0)
    typed(lab, file, ["S01", "S03", "S04"] * 2)
    unmatched(lab, file, range(0, 45, 3), is_call=0.3)
    for start_s in range(50, 95, 3):
        lab.propose(file, start_s)
    assert stored(lab)[0].likely_pods == "J"


def test_one_verified_stray_confirms_its_type_and_no_ecotype(lab):
    file = lab.file(0)
    lab.verify(file, 100, "S01")
    assert states(lab, 1, of=RESIDENTS) == ["detected"]
    unmatched(lab, file, range(0, 57, 3))
    assert states(lab, 1, of=f"type:{lab.label('S01').pk}") == ["confirmed"]
    assert states(lab, 1, of=RESIDENTS) == ["unexamined"]
    curate(lab, stored(lab)[0], ecotype="NRKW")
    assert states(lab, 1, of=RESIDENTS) == ["confirmed"]


@pytest.mark.parametrize(("said", "pods"), [({"ecotype": "Bigg's"}, []), ({"pods": "T65"}, ["T65"])])
def test_nothing_is_named_against_an_experts_word(lab, command, said, pods):
    typed(lab, lab.file(0), ["S01", "S03", "S04"] * 3)
    curate(lab, stored(lab)[0], **said)
    (row,) = command("encounters", "--json")[1]
    assert ([each["pod"] for each in row["pods"]], row["likely_ecotype"]) == (pods, said.get("ecotype"))
    assert "detected" not in states(lab, 1, of="pod:J") + states(lab, 1, of=RESIDENTS)
    assert "point to" not in words(lab.get(stored(lab)[0].get_absolute_url()))


def test_strays_name_no_pod_among_the_calls_of_another_catalog(lab, world):
    file, biggs = lab.file(0), Catalog.objects.create(name="Bigg's")
    typed(lab, file, ["S01", "S03", "S04"])
    for start_s in range(0, 45, 3):
        world.propose(file, biggs.label_named("T01"), start_s=start_s, end_s=start_s + 1)
    (encounter,) = stored(lab)
    assert (encounter.likely_ecotype, encounter.guesses) == ("Bigg's", [])
    assert (states(lab, 1, of="ecotype:Bigg's"), states(lab, 1, of=RESIDENTS)) == (["detected"], ["absent"])


def test_a_pod_that_may_have_been_there_too_is_not_absent(lab):
    typed(lab, lab.file(0), ["S01", "S03", "S04"] * 4 + ["S16"] * 9)
    chances = dict(stored(lab)[0].guesses)
    assert chances["J"] > 0.8 > chances["K"] > 0.2
    assert (states(lab, 1, of="pod:J"), states(lab, 1, of="pod:K")) == (["detected"], ["unexamined"])


def test_visitors_see_words_and_experts_the_percentages_too(lab):
    typed(lab, lab.file(0), ["S01", "S03", "S04"] * 3)
    pages = [lab.get(stored(lab)[0].get_absolute_url(), level).text for level in (Level.PUBLIC, Level.EXPERT)]
    chances = [page.partition('class="chances"')[2].partition("</dl>")[0] for page in pages]
    assert [("likely" in each, "%" in each) for each in chances] == [(True, False), (True, True)]
