"""Tables whose rows give the time of day."""

import pytest

from annotations.calls.models import Box
from tests.exchange.other_tools.tables import boxes


@pytest.mark.parametrize(
    "table",
    [
        "start,end\n2021-07-14T16:00:01Z,2021-07-14T16:00:02.5Z",
        "Start UTC,duration\n2021/7/14 16:00:01,1.5",
        "start_datetime,end_datetime\n2021-07-14 09:00:01,2021-07-14 09:00:02.5",
        "start,end\n2021-07-14 18:00:01+02:00,2021-07-14 18:00:02.5+02:00",
        "Date,Start time,End time,Site\n14/07/2021,09:00:01,09:00:02.5,lime kiln",
        "start,end\n14-Jul-2021 09:00:01,14-Jul-2021 09:00:02.5",
        'date,time,duration\n"July 14, 2021",09:00:01,1.5',
        'startsample,startseconds,duration,UTC\n"150,000",2.0,"112,500",2021-07-14 16:00:01',
        "date,time,duration\n7/14/2021,9:00:01 AM,1.5",
        "id,channelbitmap,startsample,startseconds,duration,lowfreq,highfreq,UTC\n"
        "1,24,150000,2.0,112500,500,900,2021-07-14 16:00:01.000",
    ],
)
def test_clock_times_find_their_recording(load, table):
    assert load(table)["rows"][0]["file"] == "tape.wav"
    assert boxes("channel") == [(1, 2.5, "unknown" if "startsample" in table else None, 1)]


def test_a_gap_two_stations_and_an_ambiguous_date_are_problems_that_say_so(load, dated):
    other = dated("other.wav", "Bush Point")
    table = "utc,duration\n2021-07-14 16:00:01,1\n2021-07-14 17:00:00,1\n07/08/2021 16:00:01,1\n"
    two, gap, ambiguous = load(table)["problems"]
    assert all(words in two for words in ("line 2", "Lime Kiln", "Bush Point"))
    assert "gap" in gap
    assert "day or its month first" in ambiguous
    load(table, "--station", "Bush Point", "--good-rows")
    assert Box.objects.get().recording == other


def test_a_dated_table_of_offsets_still_counts_from_its_recordings_start(load, tape):
    load("date,start,end\n2021-07-14,0:00:01,0:00:02", "--recording", tape.pk)
    assert boxes() == [(1, 2, None)]
