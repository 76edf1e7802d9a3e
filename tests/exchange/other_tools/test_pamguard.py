"""PAMGuard's tables."""

import pytest

from tests.exchange.other_tools.tables import PAMGUARD, boxes


@pytest.mark.parametrize("rate", [48_000, 75_000, 500_000])
@pytest.mark.parametrize("hours", [0, 13, 25, 700])
def test_pamguards_durations_outlast_the_wrapping_of_its_count(load, rate, hours):
    starts = [3600 * hours + seconds for seconds in (1.5, 9.25)]
    rows = [f"1,2021-07-14 16:00:01,1,{(int(x * rate) + 2**31) % 2**32 - 2**31},{x},{rate}," for x in starts]
    result = load(PAMGUARD + "\n".join(rows), "--dry-run")
    assert (result["detector"], [x["end_s"] - x["start_s"] for x in result["rows"]]) == ("table", [1, 1])


def test_pamguards_marks_are_a_persons_and_have_a_band(load):
    load("UID,UTC,ChannelBitmap,Duration,f1,f2,Label\n1,2021-07-14 16:00:01.000,1,1.2,900,3000,orca")
    assert boxes("low_hz", "high_hz", "score") == [(1, 2.2, "orca call", 900, 3000, None)]


def test_a_label_goes_before_a_call_type_and_only_pamguard_counts_samples(load):
    load("file,start,duration,start sample,label,species,call type\ntape.wav,1,2,8000,N4,orca,pulsed\n")
    assert boxes() == [(1, 3, "N4")]
