"""Annotation files as people save them, before any site is involved."""

import csv
import datetime
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.core.errors import Refused
from annotations.core.tables import read_text
from annotations.exchange.importing.layout import recognise
from annotations.exchange.importing.selections import Selections

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table"

    def read(content, **choices):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        rows = Selections(recognise(path, **choices))
        return [row.problem or (row.file, row.start_s, row.end_s, row.low_hz, row.high_hz, row.label) for row in rows]

    return read


@given(
    rows=st.lists(
        st.tuples(st.integers(0, 10**7), st.integers(0, 10**4), st.text('aNé4 ,;|"\t?-', max_size=8).map(str.strip)),
        min_size=1,
        max_size=5,
    ),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from([[], [["Calls, summer 2005"], []]]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    by_duration=st.booleans(),
    as_clock=st.booleans(),
)
def test_a_table_reads_alike_however_it_is_saved(
    read, rows, separator, mark, encoding, newline, title, case, by_duration, as_clock
):
    def written(ms):
        clock = f"{ms // 3_600_000}:{ms // 60_000 % 60:02d}:{ms % 60_000 / 1000:07.4f}"
        return (clock if as_clock else f"{ms / 1000:.4f}").replace(".", mark)

    text = io.StringIO()
    table = csv.writer(text, delimiter=separator, lineterminator=newline)
    table.writerows([*title, map(case, ["start", "duration" if by_duration else "end", "label"])])
    for start, length, label in rows:
        table.writerows([[written(start), written(length if by_duration else start + length), label], ["", "", ""]])
    expected = [("", start / 1000, (start + length) / 1000, None, None, label) for start, length, label in rows]
    assert read(text.getvalue().encode(encoding)) == expected


@given(st.binary(max_size=200) | st.text('startend,\t\n"1.5:\\', max_size=60).map(lambda text: f"start,end\n{text}"))
def test_any_bytes_are_read_or_plainly_refused(read, content):
    try:
        rows = read(content)
    except Refused:
        return
    assert all(isinstance(row, str) or 0 <= row[1] <= row[2] for row in rows)


def test_ravens_views_are_merged_and_its_offsets_place_a_call_in_its_own_file(read):
    lines = [
        f"{number}\t{view} 1\t1\t{begin}\t{begin + 1}\t500\t900\tC:\\tapes\\{file}\t{offset}\tN4"
        for view in ("Waveform", "Spectrogram")
        for number, begin, file, offset in ((1, 2.00012, "a.wav", "2.000"), (2, 63.5, "b.wav", "3.500"))
    ]
    table = "\n".join([RAVEN + "Begin Path\tFile Offset (s)\tMy own name", *lines])
    assert read(table) == [("a.wav", 2.00012, 3.00012, 500, 900, "N4"), ("b.wav", 3.5, 4.5, 500, 900, "N4")]


def test_a_raven_sequence_without_offsets_is_not_guessed(read):
    table = RAVEN + "Begin File\n1\tS\t1\t1\t2\t0\t9\ta.wav\n2\tS\t1\t61\t62\t0\t9\tb.wav"
    assert "File Offset" in read(table)[1]
    assert read(table, columns={"file_offset": "Begin Time (s)"})[1][1] == 61


def test_audacity_labels_may_lack_frequencies_text_or_a_closing_quote(read):
    labels = '1\t1\t"odd\n\\\t-1\t800\n2\t3\n4\t5\tN4\n\\\t700\t700\n'
    assert read(labels) == [("", 1, 1, None, 800, '"odd'), ("", 2, 3, None, None, ""), ("", 4, 5, 700, 700, "N4")]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("start_ms,end_ms,Low (kHz),High (kHz)\n1500,2500,0.5,8", (1.5, 2.5, 500, 8000)),
        ('start,end,low,high\n1.5,2.5,500,"8,000"', (1.5, 2.5, 500, 8000)),
        ("start;end;low;high\n1,5;2,5;500;8.000", (1.5, 2.5, 500, 8000)),
        ("start;end;low;high\n1,500;2,500;500;8 000,0", (1.5, 2.5, 500, 8000)),
        ("start;end;f_min;f_max\n1.500;2.500;50;800", (1.5, 2.5, 50, 800)),
        ("start_min,end_min,min_freq,max_freq\n1,2,500,3000", (60, 120, 500, 3000)),
        ("start,end,low,high\n1.500,2.500,NA,", (1.5, 2.5, None, None)),
    ],
)
def test_units_and_grouped_digits_are_understood(read, table, expected):
    assert read(table)[0][1:5] == expected


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('"1,234",2000,N4', "could be 1.234 or 1234"),
        ("5,4,N4", "before it starts"),
        ("1..5,4,N4", "“1..5” is not a number"),
        ("nan,inf,N4", "is not a number"),
        (",4,N4", "no start"),
        ("1,2,N4,faint", "more cells"),
    ],
)
def test_a_row_that_cannot_be_read_says_why(read, row, cause):
    assert cause in read(f"start,end,label\n{row}")[0]


@pytest.mark.parametrize("separator", ",\t")
def test_ditto_marks_swallow_no_row_while_a_quoted_cell_may_hold_lines(read, separator):
    table = 'start,end,label\n1,2,"\n3,4,"\n5,6,"two\nlines"\n7,8,N4'.replace(",", separator)
    assert [row[-1] for row in read(table)] == ['"', '"', "two\nlines", "N4"]


@pytest.mark.parametrize("label", ["廖界酷竣廖界酷竣廖", "Лави", "🐋 ✅", "Seë"])
def test_utf_8_is_never_taken_for_a_windows_encoding(read, label):
    assert read(f"start,end,label\n1,2,N4\n3,4,{label}\n")[1][-1] == label


def test_a_workbooks_table_is_found_behind_its_legend_and_its_times_are_read(read):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Legend"])
    for name, label in (("Calls", "N4"), ("More", "N9")):
        sheet = book.create_sheet(name)
        sheet.append(["Start", "End", "Species", "Call type"])
        sheet.append([datetime.time(0, 1, 2, 500_000), 64, "orca", label])
    book.save(saved)
    assert read(saved.getvalue()) == [("", 62.5, 64, None, None, "N4")]
    assert read(saved.getvalue(), sheet="More")[0][-1] == "N9"


@pytest.mark.parametrize(
    ("name", "rows", "problems"),
    [
        ("raven_LBH*", 11, 0),
        ("raven_6767*", 773, 0),
        ("*Segment_01*", 0, 0),
        ("*Segment_02*", 6, 0),
        ("audacity_405*", 61, 0),
        ("audacity_spinetail*", 18, 0),
        ("audacity_orca*", 26, 0),
        ("podcast*", 523, 0),
        ("csv_soundbay*", 3, 0),
        ("csv_BBY*", 1, 0),
        ("workbook*", 12_763, 27),
    ],
)
def test_real_files_give_their_known_counts(read, shared_data, name, rows, problems):
    found = read(next((shared_data / "annotation-files").glob(name)).read_bytes())
    assert (len(found), sum(isinstance(row, str) for row in found)) == (rows, problems)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("label", ["µPa ±3", "“x” – 5°", "råk"])
def test_each_documented_encoding_keeps_a_lone_sign(read, encoding, label):
    assert read(f'"start",end,label\n1,2,{label}\n'.encode(encoding)) == [("", 1, 2, None, None, label)]


def sheet_of(number_format, *rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [("start", "end"), *rows]:
        book.active.append(row)
        for cell in book.active[book.active.max_row]:
            if isinstance(cell.value, datetime.time):
                cell.number_format = number_format
    book.save(saved)
    return saved.getvalue()


def test_minutes_and_seconds_that_excel_took_for_hours_are_read_as_typed(read):
    clock = datetime.time
    typed = sheet_of("h:mm", (clock(0, 23), clock(0, 25)), (clock(23, 59), datetime.timedelta(hours=24, minutes=1)))
    assert [row[1:3] for row in read(typed)] == [(23, 25), (1439, 1441)]
    assert read("start,end\n23:59,24:01:00")[0][1:3] == (1439, 1441)
    hiding_seconds = sheet_of("h:mm", (clock(0, 2), clock(0, 2, 1)), (clock(0, 3, 5), clock(0, 3, 7)))
    assert [row[1:3] for row in read(hiding_seconds)] == [(120, 121), (185, 187)]


def test_times_that_are_all_whole_minutes_are_a_question_that_the_heading_answers(read):
    assert "took for hours" in read(sheet_of("hh:mm:ss", (datetime.time(0, 23), datetime.time(0, 25))))[0]
    assert read("start (m:ss),end (mm:ss)\n00:23:00,00:25:00")[0][1:3] == (23, 25)
    assert read("start (h:mm:ss),end (h:mm:ss)\n00:23:00,00:25:00")[0][1:3] == (1380, 1500)


def test_a_row_of_units_units_in_cells_and_a_total_are_ordinary(read):
    table = (
        "start,end,low,high,label\n(s),ms,kHz,kHz,\n1.5,2750,0.5,4,sum\n11s,12.5 s,900 Hz,6 kHz,N4\nTotal:,15.25 s,,,"
    )
    assert read(table) == [("", 1.5, 2.75, 500, 4000, "sum"), ("", 11, 12.5, 900, 6000, "N4")]
    assert "“3 kHz” is not a number" in read("start,end\n1,3 kHz")[0]


@pytest.mark.parametrize(
    "table",
    [
        "Start (s),End (s),label\ns,s,-\n1,2,N4",
        "start,end,label\n-,-,\n1,2,N4",
        'label,note,start,end\nN4,"two\nlines",1,2',
        "# Exported in May\n\n1\t2\tN4",
    ],
)
def test_what_stands_round_a_row_does_not_change_it(read, table):
    assert read(table) == [("", 1, 2, None, None, "N4")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_an_accent_far_down_a_long_file_is_read_right(tmp_path, encoding):
    text = "start,end,note\r\n" + f"1,2,{'calm ' * 200}\r\n" * 1200 + "3,4,Råk ved Andøya\r\n5,6,calm\r\n"
    (tmp_path / "long.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "long.csv") == text
