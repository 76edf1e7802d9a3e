import csv
from datetime import datetime
from pathlib import PurePath

import pytest

from annotations.core.errors import Refused
from annotations.recordings.ingest.names import NamePattern, read_name_facts


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("67674121.181018013806.wav", "2018-10-18T01:38:06"),
        ("5783.201012101112.wav", "2020-10-12T10:11:12"),
        ("20200404_102500.WAV", "2020-04-04T10:25:00"),
        ("24526B065D325963_20200404_102500_123.WAV", "2020-04-04T10:25:00.123000"),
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
        ("point_2020_09_27_21_12_00_PDT.wav", "2020-09-27T21:12:00-07:00"),
        ("point-2021-11-09-15-48-00-pst.wav", "2021-11-09T15:48:00-08:00"),
        ("20210105_031500_ch1_NZDT.wav", "2021-01-05T03:15:00+13:00"),
        ("20210105_031500_west.wav", "2021-01-05T03:15:00"),
        ("20210105_031500_Zostera.wav", "2021-01-05T03:15:00"),
        ("20210105_031500_Z.wav", "2021-01-05T03:15:00+00:00"),
        ("UTC_20210105_031500.wav", "2021-01-05T03:15:00+00:00"),
        ("20210105_031500_UTC-8.wav", "2021-01-05T03:15:00-08:00"),
        ("20210105_031500(GMT+5:30).wav", "2021-01-05T03:15:00+05:30"),
        ("20180314T090000-08.flac", "2018-03-14T09:00:00-08:00"),
        ("2018-03-14_09-00-00-08.flac", "2018-03-14T09:00:00-08:00"),
        ("2018-03-14_09-00-00+01.flac", "2018-03-14T09:00:00+01:00"),
        ("20180314_150000-0800.wav", "2018-03-14T15:00:00-08:00"),
        ("20180314_150000_+0930.wav", "2018-03-14T15:00:00+09:30"),
        ("20180314_080000-083000.wav", "2018-03-14T08:00:00"),
        ("S20200102T030405678+0800_E20200102T040405678+0800.wav", "2020-01-02T03:04:05.678000+08:00"),
        ("PAM_20200102_030405_678.wav", "2020-01-02T03:04:05.678000"),
        ("20200102_030405_128k.mp3", "2020-01-02T03:04:05"),
        ("sg6_Mar2022_220311-101112.250.wav", "2022-03-11T10:11:12.250000"),
        ("SOCAL12M_980722_143000.x.wav", "1998-07-22T14:30:00"),
        ("Site_01_5783_201012101112.flac", "2020-10-12T10:11:12"),
        ("210830_0915.mp3", "2021-08-30T09:15:00"),
        ("201907050824.wav", "2019-07-05T08:24:00"),
        ("2019-07-05T08:24-07:00.wav", "2019-07-05T08:24:00-07:00"),
        ("2019-07-05--08-24-00.wav", "2019-07-05T08:24:00"),
        ("2019-07-05 08h24.wav", "2019-07-05T08:24:00"),
        ("2019-7-5 at 8.24.00 PM.wav", "2019-07-05T20:24:00"),
        ("08_31_2016_01_02_03.aif", "2016-08-31T01:02:03"),
        ("31.08.2016 01.02.03.aif", "2016-08-31T01:02:03"),
        ("05-05-2016_010203.aif", "2016-05-05T01:02:03"),
        ("05Jul2019_082400.wav", "2019-07-05T08:24:00"),
        ("2021_06_02_14_30_00_000000+0200.wav", "2021-06-02T14:30:00+02:00"),
        ("2021_06_02_04_30_00_250000-0700.wav", "2021-06-02T04:30:00.250000-07:00"),
        ("2021_06_02_14_30_00_000500.wav", "2021-06-02T14:30:00.000500"),
        ("20210602_143000_500000+0200.wav", "2021-06-02T14:30:00.500000+02:00"),
        ("20210602_143000_150000.wav", "2021-06-02T14:30:00"),
        ("20190705_1000Hz.wav", None),
        ("20190705_44100.wav", None),
        ("tape_104512_998877.wav", None),
        ("ab190705-0824-4159-b120-a8dec3f6334e.wav", None),
        ("20191305_082400.wav", None),
        ("00010101_000000.wav", None),
        ("20181202_25sec.wav", None),
        ("67674121.wav", None),
        ("S02ii-J-3.wav", None),
    ],
)
def test_a_start_time_is_read_from_the_name_and_never_guessed(name, start):
    found = read_name_facts(PurePath(name)).start
    assert (found and found.isoformat()) == start


@pytest.mark.parametrize(
    ("name", "start", "doubt"),
    [
        ("3_04_2018_08_24_00.wav", None, "4 March 2018 or 3 April 2018"),
        ("20220715_01_02.wav", None, "01_02 may be a time or the file's number"),
        ("220715_0003.wav", None, "the file's number"),
        ("20180314_090000-1000.wav", "2018-03-14T09:00:00", "a zone or the end of a range"),
        ("20180314_230000-0100.wav", "2018-03-14T23:00:00", "a zone or the end of a range"),
        ("20180314_090000-02.wav", "2018-03-14T09:00:00", "a zone or a number"),
        ("20180314_090000_CST.wav", "2018-03-14T09:00:00", "which zone CST"),
    ],
)
def test_a_name_with_two_meanings_says_so(name, start, doubt):
    origin = read_name_facts(PurePath(name))
    assert (origin.start and origin.start.isoformat()) == start
    assert doubt in origin.doubt


def test_the_names_that_users_report_are_read(shared_data):
    with (shared_data / "recorder-names.csv").open() as table:
        for row in csv.DictReader(table):
            expected = datetime.fromisoformat(row["start"]).isoformat() if row["start"] else None
            found = read_name_facts(PurePath(row["name"])).start
            assert (found and found.isoformat()) == expected, row["name"]


@pytest.mark.parametrize(
    ("pattern", "path", "start"),
    [
        ("%m_%d_%Y_%H_%M_%S", "OS_3_04_2018_08_24_00_.wav", "2018-03-04T08:24:00"),
        ("OS_%d_%m_%Y_%H_%M_%S_.wav", "OS_3_04_2018_08_24_00_.wav", "2018-04-03T08:24:00"),
        ("%m_%d_%Y_%H_%M_%S", "3_04_2018_08_24_00_PST.wav", "2018-03-04T08:24:00-08:00"),
        ("%d%m%y_%H%M%S", "120318_082400.wav", "2018-03-12T08:24:00"),
        ("%Y%m%d_%H%M%S%z", "20180314_090000-1000.wav", "2018-03-14T09:00:00-10:00"),
        ("%Y/%j/%H%M", "/data/2018/032/0824.wav", "2018-02-01T08:24:00"),
        ("%Y-%m-%d", "2020-01-01 copy/2018-03-14.wav", "2018-03-14T00:00:00"),
        ("%m_%d_%Y_%H_%M_%S", "20180314_090000.wav", "2018-03-14T09:00:00"),
    ],
)
def test_a_pattern_settles_the_names_that_it_fits(pattern, path, start):
    assert read_name_facts(PurePath(path), NamePattern(pattern)).start.isoformat() == start


@pytest.mark.parametrize("pattern", ["%H%M%S", "YYMMDD", "%Y%m%d%", "%Y%m%d%Q"])
def test_a_pattern_that_cannot_give_a_date_is_refused(pattern):
    with pytest.raises(Refused):
        NamePattern(pattern)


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
    origin = read_name_facts(PurePath(path))
    assert (origin.year, origin.tape, origin.side) == expected


def test_files_sort_into_their_series():
    paths = ["2005/9A.wav", "2005/9B.wav", "2005/10A.wav", "moth/5E8860FC.WAV", "moth/5E88610A.WAV"]
    paths += ["st/1.181018013806.wav", "st/1.181018014306.wav", "st/2.181018013900.wav"]
    assert (places := [read_name_facts(PurePath(path)).place for path in paths]) == sorted(set(places))
