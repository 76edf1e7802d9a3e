from pathlib import PurePath

import pytest

from annotations.recordings.names import read_origin


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("67674121.181018013806.wav", "2018-10-18T01:38:06"),
        ("5783.201012101112.wav", "2020-10-12T10:11:12"),
        ("20200404_102500.WAV", "2020-04-04T10:25:00"),
        ("24526B065D325963_20200404_102500_123.WAV", "2020-04-04T10:25:00"),
        ("5E8860FC.WAV", "2020-04-04T10:27:08+00:00"),
        ("NAXYS_02345_20120206T085046Z.flac", "2012-02-06T08:50:46+00:00"),
        ("ICLISTENHF1251_20190705T082400.250Z-LPF.wav", "2019-07-05T08:24:00.250000+00:00"),
        ("OO-HYEA1--YDH-2017-08-21T09:15:00.000000Z.wav", "2017-08-21T09:15:00+00:00"),
        ("lab 2019-07-05T08-24-00-0700.wav", "2019-07-05T08:24:00-07:00"),
        ("2019-07-05 08.24.00 UTC.aif", "2019-07-05T08:24:00+00:00"),
        ("2019_07_05_08_24_00.wav", "2019-07-05T08:24:00"),
        ("20190705_082400-0900.wav", "2019-07-05T08:24:00"),
        ("20190705082400.wav", "2019-07-05T08:24:00"),
        ("20190705T0824Z.wav", "2019-07-05T08:24:00+00:00"),
        ("20191305_082400.wav", None),
        ("00010101_000000.wav", None),
        ("20181202_25sec.wav", None),
        ("67674121.wav", None),
        ("S02ii-J-3.wav", None),
    ],
)
def test_a_start_time_is_read_from_the_name_and_never_guessed(name, start):
    found = read_origin(PurePath(name)).start
    assert (found and found.isoformat()) == start


@pytest.mark.parametrize(("zone", "offset"), [("UTC", "+00:00"), ("UTC-7", "-07:00"), ("UTC+5:30", "+05:30")])
def test_an_audiomoth_header_outranks_the_name(zone, offset):
    comment = f"Recorded at 10:25:00 04/03/2020 ({zone}) by AudioMoth 24526B065D325963 at medium gain."
    assert read_origin(PurePath("20200304_102500.WAV"), comment).start.isoformat() == f"2020-03-04T10:25:00{offset}"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/tapes/2005/449A.wav", (2005, "449", "A")),
        ("2005/449/b.aiff", (2005, "449", "B")),
        ("1988/Tape 012 side B.flac", (1988, "012", "B")),
        ("1997_33a.wav", (1997, "33", "A")),
        ("5783/S02ii-J-3.wav", (None, "", "")),
        ("67674121.181018013806.wav", (None, "", "")),
    ],
)
def test_year_tape_and_side_are_read_from_the_path(path, expected):
    origin = read_origin(PurePath(path))
    assert (origin.year, origin.tape, origin.side) == expected


def test_files_sort_into_their_series():
    paths = ["2005/9A.wav", "2005/9B.wav", "2005/10A.wav", "moth/5E8860FC.WAV", "moth/5E88610A.WAV"]
    paths += ["st/1.181018013806.wav", "st/1.181018014306.wav", "st/2.181018013900.wav"]
    assert (places := [read_origin(PurePath(path)).place for path in paths]) == sorted(set(places))
