import json
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotations.calls.saving import bulk
from annotations.core.errors import Refused
from annotations.exchange.importing.clocks import Calendar
from annotations.exchange.importing.logbook import storage
from annotations.exchange.importing.logbook.dates import read_date, read_moment, split_time
from annotations.exchange.importing.storage import finish_interrupted
from annotations.exchange.models import Batch
from annotations.people.models import Level
from annotations.recordings.curation.corrections import apply_collection_zone
from annotations.recordings.models import Collection, Recording, SegmentChange
from annotations.recordings.segments.edits import SegmentEdit, cut, fill_in
from annotations.recordings.segments.parts import parts_of
from annotations.recordings.segments.starts import Start
from annotations.vocabulary.models import Pod
from tests.pages.archive import collection, tape, words

HEADER = "Tape,Side,From,To,Date,Time,Station,Pods,Notes"
TWO_DAYS = ("12,A,0:00,10:00,9 Jul 1987,8:15,North,A1,Early", "12,A,10:00,,11 Jul 1987,,South,A4 or A5,")
DATED = [(0, "9 Jul 1987, 08:15:00 UTC", "North"), (600, "11 Jul 1987", "South")]
BLANK = [(0, "Undated", "")]


def side(world, name="12A", year=1987, **fields):
    made = tape(world, f"{name}.wav", duration_s=2700, tape=name[:-1], side=name[-1], **fields)
    Recording.objects.filter(pk=made.pk).update(year=year)
    return made


def held(recording):
    return [(x.start_s, str(x.start), x.stations[0]) for x in parts_of(Recording.objects.get(pk=recording.pk))]


@pytest.fixture
def log(command, tmp_path):
    def run(*rows, header=HEADER, options=("--good-rows",), name="log.csv"):
        (path := tmp_path / name).write_text("\n".join([header, *rows]))
        return command("import_logbook", path, "--json", *options)[1]

    return run


def reasons(result):
    return {each["line"]: each["reason"] for each in result["problems"]}


def test_the_station_log(world, command, shared_data):
    Collection.objects.filter(pk=world.collection.pk).update(time_zone="America/Vancouver")
    a, b, path = side(world), side(world, "12B"), shared_data / "made-files/logbook.csv"
    code, refused, errors = command("import_logbook", path, "--json")
    assert (code, refused["batch"], held(a), "logbook.csv" in errors[0], len(errors)) == (1, None, BLANK, True, 1)
    dry = command("import_logbook", path, "--json", "--dry-run")[1]
    code, result, _ = command("import_logbook", path, "--json", "--good-rows")
    assert (code, dry["batch"], dry["segments"]) == (0, None, result["segments"])
    assert [list(each.values())[:7] for each in result["segments"]] == [
        [a.pk, 0, 870, "1987-08-12", "1987-08-12T21:05:00Z", "Flower Island", 1],
        [a.pk, 870, 1870, "1987-08-15", None, "Parson Island", 1],
        [a.pk, 1870, 2700, "1987-09", None, "Rubbing Beach", 1],
        [b.pk, 0, 2700, "1987-09-03", "1987-09-04T06:50:00Z", "Flower Island", 1],
    ]
    assert reasons(result) == {7: "there is no tape 13A of 1987 on the site"}
    assert (b.segments.get().log_pods, b.segments.get().logged_pods, Pod.objects.count()) == ("C or D", (), 0)


def read_start(text):
    day, time = text.split("|") if "|" in text else split_time(text)
    (calendar := Calendar()).learn(day)
    start = read_date(day, calendar)
    return read_moment(start.date, time).isoformat().replace("+00:00", "Z") if time else start.iso_date


def test_starts_are_read_as_the_annotators_form_reads_them():
    starts = json.loads((Path(__file__).parents[1] / "typed_starts.json").read_text())
    wanted = {text: meant for meant, texts in starts["read"].items() for text in texts}
    assert {text: read_start(text) for text in wanted} == wanted
    for text in starts["refused"]:
        with pytest.raises(Refused):
            read_start(text)


@pytest.mark.parametrize(
    ("cause", "typed"),
    {
        "day or its month first": "3/4/87|03/04/1987",
        "four digits": "Sep-05|12 Aug|05-06-07|Aug 12-13",
        "in doubt": "12? Aug 1987",
        "spreadsheet": "32001",
        "is not a date": "31 Sep 1987|summer 1987|12-13 Aug 1987|Aug/Sep 1987|1987-13",
    }.items(),
)
def test_an_unclear_date_is_refused_with_its_cause(cause, typed):
    for text in typed.split("|"):
        with pytest.raises(Refused, match=cause):
            read_date(text, Calendar())


def test_times_as_people_type_them():
    day, typed = date(1987, 8, 12), ("0:30 PDT", "12:30 am -07:00", "0730Z", "730 UTC", "07:30:00 (GMT)")
    assert {read_moment(day, text) for text in typed} == {datetime(1987, 8, 12, 7, 30, tzinfo=UTC)}
    for text in ("7", "25:00", "14:60", "0.5868", "14:05 BST", "14:05-14:20"):
        with pytest.raises(Refused):
            read_moment(day, text)


def test_the_rest_of_a_file_settles_its_dates_dittos_and_merged_cells(world, log):
    a = side(world)
    assert "day or its month first" in reasons(log("12,A,,,3/4/87,,,,"))[2]
    log("012,a,,10:00,3/4/87,about 9,North,,", ",,,20:00,ditto,0930,do.,,", "12A,,20:01,end,25/4/87,,North?,,")
    assert held(a) == [
        (0, "3 Apr 1987", "North"),
        (600, "3 Apr 1987, 09:30:00 UTC", "North"),
        (1201, "25 Apr 1987", ""),
    ]
    assert [each.log_notes for each in a.segments.all()] == ["Time: about 9", "", "Station: North?"]


def test_a_line_by_itself_names_the_tape_under_it_or_ends_the_one_above(world, log):
    a, b = side(world), side(world, "13A")
    result = log("１２,A,,,May 1987,,,,", "Tape 13", ",A,,,Jun 1987,,,,", "Second box", ",A,20:00,,Jul 1987,,,,")
    assert (held(a)[0][1], held(b)[0][1], reasons(result)) == ("May 1987", "Jun 1987", {6: "it names no tape"})


def test_a_workbooks_month_is_no_day_and_its_date_no_midnight(world, command, tmp_path):
    a, book = side(world), openpyxl.Workbook()
    for row in (["Tape", "From", "Date"], ["12A", "0:00", date(1987, 8, 12)], ["12A", "10:00", date(1987, 9, 1)]):
        book.active.append(row)
    book.active["C3"].number_format = "mmm-yy"
    book.save(tmp_path / "log.xlsx")
    command("import_logbook", tmp_path / "log.xlsx")
    assert held(a) == [(0, "12 Aug 1987", ""), (600, "Sep 1987", "")]


def test_a_counter_is_no_offset_and_a_decks_speed_no_factor(world, log):
    side(world)
    assert "counter" in reasons(log("12,A,0,350,1987,,,,"))[2]
    (read,) = log("12A,10,1987,3.75", header="Tape,From (min),Date,Speed")["segments"]
    assert (read["start_s"], read["speed"], read["notes"]) == (600, 1, "Speed: 3.75")
    assert log("12A,1987,+3%", header="Tape,Date,Speed")["segments"][0]["speed"] == 1.03


def test_a_row_goes_to_the_tape_of_its_year(world, log):
    early, late = side(world), side(world, year=1988)
    result = log("12,A,0:00,,31 Dec 1987,,,,", "12,A,10:00,,1 Jan 1988,,,,", "12,A,,,May 1988,,,,", "12,A,,,1990,,,,")
    assert [each["recording"] for each in result["segments"]] == [early.pk, early.pk, late.pk]
    assert "only of 1987, 1988" in reasons(result)[5]


def test_gaps_stay_undated_and_rows_that_overlap_are_both_problems(world, log):
    a = side(world)
    spans = ("1:00,5:00", "10:00,20:00", "12:00,13:00", "19:00,25:00", "40:00,46:00", "50:00,")
    result = log(*(f"12,A,{span},1987,,,," for span in spans))
    assert [reason[:18] for reason in reasons(result).values()] == [f"it overlaps line {n}" for n in (4, 3, 3)] + [
        "it reaches 50:00, "
    ]
    assert [each[:2] for each in held(a)] == [(0, "Undated"), (60, "1987"), (300, "Undated"), (2400, "1987")]


def test_a_problem_row_is_left_undated_and_can_be_mended_alone(world, log, tmp_path):
    a = side(world)
    rows = ("12,A,0:00,,1 May 1987,,North,,", ",,10:00,,2 Mya 1987,,ditto,,", ",,20:00,,3 May 1987,,South,,")
    log(*rows, options=("--good-rows", "--problems", tmp_path / "bad.csv"))
    assert held(a)[1] == (600, "Undated", "")
    log(header=(tmp_path / "bad.csv").read_text().replace("Mya", "May"))
    assert held(a) == [(0, "1 May 1987", "North"), (600, "2 May 1987", "North"), (1200, "3 May 1987", "South")]


def test_twice_adds_nothing_and_a_corrected_log_replaces_the_first(world, log, command):
    a = side(world)
    first, again = log(*TWO_DAYS, TWO_DAYS[0]), log(*TWO_DAYS)
    assert (first["counts"]["known"], again["batch"], again["segments"]) == (1, None, first["segments"])
    assert (held(a), SegmentChange.objects.count()) == (DATED, 1)
    corrected = log("12,A,0:00,10:05,9 Jul 1987,,North,,", "12,A,10:05,,12 Jul 1987,,South,,")
    assert held(a) == [(0, "9 Jul 1987", "North"), (605, "12 Jul 1987", "South")]
    assert (command("import_logbook", "--undo", first["batch"], "--json")[1]["kept"], len(held(a))) == (1, 2)
    for batch, left in ((corrected, DATED), (first, BLANK), (first, BLANK)):
        assert (command("import_logbook", "--undo", batch["batch"], "--json")[1]["kept"], held(a)) == (0, left)


def test_undoing_a_log_leaves_what_a_later_one_holds_too(world, log, command):
    a, b = side(world), side(world, "12B")
    first, longer = log(*TWO_DAYS), log(*TWO_DAYS, "12,B,,,1987,,,,")
    command("import_logbook", "--undo", first["batch"])
    assert held(a) == DATED
    command("import_logbook", "--undo", longer["batch"])
    assert held(a) == held(b) == BLANK


def test_an_experts_cuts_and_words_stand(world, log):
    a, by_expert = side(world), SegmentEdit(world.user(Level.EXPERT))
    for at_s in (300, 603.5, 2000):
        cut(a, at_s, by_expert)
    fill_in(a, 0, by_expert, start=Start.parse("1987-07"), log_notes="Voice is faint")
    fill_in(a, 700, by_expert, start=Start.parse("1987-07-11T16:00"))
    fill_in(a, 2000, by_expert, start=Start.parse("1987-08-01"))
    log(*TWO_DAYS)
    merged = [
        DATED[0],
        (300, "9 Jul 1987", "North"),
        (603.5, "11 Jul 1987, 16:00:00 UTC", "South"),
        (2000, "1 Aug 1987", ""),
    ]
    assert (held(a), a.segments.first().log_notes) == (merged, "Voice is faint\nEarly")
    assert log(*TWO_DAYS)["batch"] is None
    assert "an expert gave 12A.wav at 10:03 11 Jul 1987, 16:00" in reasons(log("12,A,10:00,,13 Jul 1987,,,,"))[2]
    assert held(a) == merged


def test_a_log_replaces_the_day_of_digitising_and_one_without_dates_keeps_the_clock(world, log):
    a, b = (side(world, name, start=datetime(2005, 1, 1, tzinfo=UTC)) for name in ("12A", "12B"))
    assert log(*TWO_DAYS, "12,B,10:00,,,,,A1,")["replacing"] == 1
    assert (held(a), held(b)[1]) == (DATED, (600, "1 Jan 2005, 00:10:00 UTC", ""))


def test_the_pages_preview_import_and_undo_only_what_the_expert_sees(world, work):
    a, hidden = side(world), side(world, "12B", collection=collection("Vault", private=True))
    client, text = world.client(Level.EXPERT), "\n".join([HEADER, *TWO_DAYS, "12,B,,,1987,,,,"])

    def post(url, **data):
        client.post(url, data, format="multipart")
        work(task__startswith="exchange.")
        return words(client.get(Batch.objects.get().get_absolute_url()))

    preview = post(reverse("logbook-imports"), file=SimpleUploadedFile("log.csv", text.encode()))
    batch = Batch.objects.get()
    assert all(said in preview for said in ("2 to import", "no tape 12B of 1987", "9 Jul 1987, 08:15", "North, South"))
    assert held(a) == BLANK
    assert b"12,B" in b"".join(client.get(reverse("import-problems", args=[batch.pk])))
    assert "2 imported" in post(batch.get_absolute_url(), **{"import": "good"})
    assert (held(a), held(hidden)) == (DATED, BLANK)
    assert "was undone" in post(reverse("undo-import", args=[batch.pk]))
    assert held(a) == BLANK


@pytest.fixture
def after_the_first_tape(monkeypatch):
    """Writes one tape at a time, and runs something once between the first two."""
    write = storage.replace_segments
    monkeypatch.setattr(bulk, "BATCH", 1)

    def install(action):
        def write_and_act(*arguments):
            write(*arguments)
            monkeypatch.setattr(storage, "replace_segments", write)
            action()

        monkeypatch.setattr(storage, "replace_segments", write_and_act)

    return install


def test_an_expert_can_save_during_an_import_which_then_starts_again(world, log, command, after_the_first_tape):
    a, b = side(world), side(world, "12B")
    after_the_first_tape(lambda: cut(b, 900, SegmentEdit(world.user(Level.EXPERT))))
    result = log(*TWO_DAYS, "12,B,,,1987,,,,")
    assert (held(a), held(b), result["counts"]["new"]) == (DATED, [(0, "1987", ""), (900, "1987", "")], 3)
    assert command("import_logbook", "--undo", Batch.objects.get().pk, "--json")[1]["kept"] == 0
    assert (held(a), held(b)) == (BLANK, [*BLANK, (900, "Undated", "")])


@pytest.mark.parametrize("is_killed", [False, True])
def test_an_import_that_is_stopped_half_way_leaves_nothing(world, log, after_the_first_tape, monkeypatch, is_killed):
    def stop():
        if is_killed:
            monkeypatch.setattr(storage, "tidy_up", lambda *_: None)
        raise SystemExit

    a, b = side(world), side(world, "12B")
    after_the_first_tape(stop)
    with suppress(SystemExit):
        log(*TWO_DAYS, "12,B,,,1987,,,,")
    assert held(a) == (DATED if is_killed else BLANK)
    finish_interrupted()
    assert (held(a), held(b), Batch.objects.count()) == (BLANK, BLANK, 0)


def test_a_log_can_be_undone_after_the_collections_zone_is_corrected(world, log, command):
    a, batch = side(world), log(*TWO_DAYS)["batch"]
    world.collection.time_zone = "America/Vancouver"
    world.collection.save()
    apply_collection_zone(world.collection, "UTC")
    assert held(a)[0] == (0, "9 Jul 1987, 08:15:00 PDT", "North")
    assert (command("import_logbook", "--undo", batch, "--json")[1]["kept"], held(a)) == (0, BLANK)
