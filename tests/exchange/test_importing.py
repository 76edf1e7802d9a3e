import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.calls.models import Box
from annotations.exchange.models import Batch
from annotations.matching.models import Features
from annotations.people.models import Level
from annotations.recordings.models import Collection
from annotations.vocabulary.meanings import Vocabulary
from annotations.vocabulary.models import Label, Pod
from tests.world import SECRET

TABLE = """file,start,end,label,Heard by,source
D:\\tapes\\TAPE.WAV,0.5,1.5,n04-A30,=Ann,/home/ann/tapes/tape.wav
tape,2,3,N4 twice
tape,3,3.5,SIL
tape,0.5,1.5,n04-A30,=Ann,tape.wav
"""


@pytest.fixture
def tape(world):
    world.label("N4")
    return world.add_recording(name="tape.wav")


@pytest.fixture
def load(command, tmp_path):
    def load(text, *options, name="labels.csv"):
        (tmp_path / name).write_text(text)
        return command("import_annotations", tmp_path / name, "--json", *options)

    return load


def present():
    return list(Box.objects.annotations().present().order_by("start_s"))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("N7-A30", ("N7", False, ("A30",))),
        ("N2?", ("N2", True, ())),
        (" orca", ("orca call", False, ())),
        ("distant orcas", ("orca call", False, ())),
        ("A12 call?", ("orca call", True, ("A12",))),
        ("N7 call A4s", ("N7", False, ("A4",))),
        ("N2?-A-pod", ("N2", True, ("A",))),
        ("variable call AB-pod", ("variable call", False, ("AB",))),
        ("Loud n04", ("N4", False, ())),
        ("#vn @name", ("voice-over", False, ())),
        *(
            (text, "unclear")
            for text in ("N4 twice", "two N4 calls", "N4 calls", "N2 or N4 ?", "orca/rub", "N99 call", "0")
        ),
        *((text, ("orca call", False, ())) for text in ("Killer Whale", "killer whales", "Orcinus orca", "KW")),
        *((text, "unclear") for text in ("false killer whale", "N4 no pod")),
        ("SIL", "skip"),
        ("nocall", "skip"),
    ],
)
def test_labels_as_typed(world, typed, expected):
    for name in ("N2", "N4", "N7"):
        world.label(name)
    meaning = Vocabulary(Label.objects.all()).meaning(typed)
    read = (
        "skip" if meaning.skip else "unclear" if meaning.unclear else (meaning.label.name, meaning.unsure, meaning.pods)
    )
    assert read == expected


def test_an_import_keeps_what_was_typed_adds_nothing_twice_and_can_be_undone(world, tape, load, command, work):
    code, result, _ = load(TABLE)
    assert (code, result["counts"]) == (0, {"new": 2, "known": 1, "no_call": 1, "problem": 0, "unclear": 1})
    first, second = present()
    assert (first.label.name, first.pods.get().name, first.origin.label_as_typed) == ("N4", "A30", "n04-A30")
    assert first.origin.other == {"Heard by": "=Ann", "source": "tape.wav"}
    assert (second.label, "N4 twice" in second.note) == (None, True)
    work()
    assert Features.objects.count() == 2

    world.change(second, label=world.label("N9"))
    assert load(TABLE)[1]["counts"]["new"] == 0
    assert command("import_annotations", "--undo", result["batch"], "--json")[1] == {"kept": 1}
    assert (present(), first.revisions.last().action) == ([second], "deleted")
    assert load(TABLE)[1]["counts"]["new"] == 1


def test_one_bad_row_stops_all_unless_the_good_ones_are_asked_for(tape, load, tmp_path):
    table = "start,end,label\n1,2,N4\n3,9,N4\n"
    code, result, errors = load(table, "--recording", tape.pk)
    assert (code, len(errors), present(), Batch.objects.count()) == (1, 1, [], 0)
    assert "line 3: The box ends at 9 s, after the recording ends" in result["problems"][0]
    assert load(table, "--recording", tape.pk, "--good-rows", "--problems", tmp_path / "rest.csv")[0] == 0
    assert len(present()) == 1
    assert (tmp_path / "rest.csv").read_text().strip().endswith(",3,9,N4")


def test_a_dry_run_lists_rows_with_no_recording_and_stores_nothing(world, load):
    code, result, _ = load(TABLE, "--dry-run")
    assert (code, len(result["rows"]), result["rows"][0]["file"], present()) == (0, 4, "TAPE.WAV", [])
    assert "no recording is named TAPE.WAV" in result["problems"][0]


def test_a_table_that_names_no_file_finds_the_recording_that_it_is_named_after(tape, load):
    load("1\t2\tN4\n", name="Tape.Table.1.selections.txt")
    assert present()[0].recording == tape


def test_two_recordings_with_one_name_are_named_unless_a_folder_tells_them_apart(world, load):
    (world.folder / "2005").mkdir()
    (world.folder / "2006").mkdir()
    world.add_recording(name="root.wav")
    _, later = (world.add_recording(name=f"{year}/449A.wav") for year in (2005, 2006))
    assert "2 recordings are named 449A.wav" in load("file,start,end\n449A.wav,1,2")[2][0]
    load("file,start,end\nE:\\2006\\449A.wav,1,2")
    assert present()[0].recording == later
    assert "no recording is named 449A.wav of 1999" in load("file,start,end\n1999/449A.wav,1,2")[2][0]


def test_rows_that_differ_only_in_their_note_are_both_kept(tape, load):
    assert load("file,start,end,note\ntape,1,2,near\ntape,1,2,far")[1]["counts"]["new"] == 2


def test_only_an_expert_imports_as_verified(world, tape, load):
    names = [world.user(level).username for level in (Level.ANNOTATOR, Level.EXPERT)]
    assert "lacks the rights" in load(TABLE, "--verified", "--author", names[0])[2][0]
    load(TABLE, "--verified", "--author", names[1])
    assert [call.status for call in present()] == ["verified", "unverified"]


def test_the_page_previews_takes_changes_imports_and_undoes(world, tape, work):
    client = world.client(Level.ANNOTATOR)

    def submit(url, **fields):
        reply = client.post(url, fields, format="multipart")
        client.get(reply["Location"])  # As a browser does while it waits.
        work(allow_failure=True)
        return client.get(reply["Location"])

    table = b"from here,to there,what\n1,2,<b>squeak\n3,9,N4\n"
    page = submit("/imports/", file=SimpleUploadedFile("mine.csv", table))
    url = page.request["PATH_INFO"]
    assert "No start with an end" in page.text
    page = submit(url, **{"column-start": "from here", "column-end": "to there", "column-label": "what"})
    shown, _, folded = page.text.partition("<details>")
    assert ('name="column-start"' in shown, 'name="column-score"' in folded) == (True, True)
    assert "&lt;b&gt;squeak" in page.text
    choices = {"file-0": f"http://site{tape.get_absolute_url()}?start=1", "label-0": world.label("N4").pk}
    assert "Nothing is imported yet" in submit(url, **choices, **{"import": "good"}).text
    choices = {"file-0": tape.pk, "label-0": world.label("N4").pk, "verified": "on"}
    submit(url, **choices, **{"import": "good"})
    assert [(call.label.name, call.status, call.author.username) for call in present()] == [
        ("N4", "unverified", "annotator")
    ]
    assert b"3,9,N4" in client.get(f"{url}problems/").getvalue()

    statuses = [world.client(level, f"other-{level}").get(url).status_code for level in Level]
    assert statuses == [302, 403, 404, 404, 200]
    assert world.client(Level.EXPERT).post(f"{url}undo/").status_code == 404
    assert "was undone" in submit(f"{url}undo/").text
    assert present() == []


def test_an_import_cannot_reach_a_private_recording(world, tape, load):
    Collection.objects.update(private=True)
    outsider = world.user(Level.EXPERT).username
    assert "no recording is named" in load(TABLE, "--author", outsider)[2][0]
    assert "no recording with the ID" in load("1\t2", "--author", outsider, "--recording", tape.pk)[2][0]


def test_pods_in_doubt_make_no_pod_and_stay_in_the_note(tape, load):
    cells = ["J or K", "not sure", "L?", "J/K"]
    load("file,start,end,pod\n" + "".join(f"tape,{n},{n + 0.5},{cell}\n" for n, cell in enumerate(cells)))
    assert [pod.name for pod in Pod.objects.all()] == ["J", "K"]
    assert [(call.pods.count(), call.note) for call in present()] == [
        *((0, f"Pods: “{cell}”.") for cell in cells[:3]),
        (2, ""),
    ]


def upload(client, work, table, **decision):
    """Preview a table on the page, import it if a decision is given, and return its address."""
    url = client.post("/imports/", {"file": SimpleUploadedFile("mine.csv", table)}, format="multipart")["Location"]
    work()
    if decision:
        client.post(url, decision, format="multipart")
        work()
    return url


def test_problem_rows_mean_the_same_when_they_are_imported_again(world, work):
    (world.folder / "2005" / "tapes").mkdir(parents=True)
    world.add_recording(name="2005/tapes/449A.wav")
    client = world.client(Level.ANNOTATOR)
    table = rb"file;start;end;high" + b"\nD:\\2005\\tapes\\449A.wav;0,5;1;\nD:\\2007\\tapes\\449A.wav;1,500;2;3.000"
    url = upload(client, work, table, **{"import": "good"})
    for _ in range(2):
        rest = client.get(f"{url}problems/").getvalue()
        url = upload(client, work, rest)
        preview = client.get(url).context["preview"]
        assert (preview["counts"]["problem"], rest.count(b"problem")) == (1, 1)
        assert (preview["rows"][0]["start_s"], preview["rows"][0]["high_hz"]) == (1.5, 3000)
    files = client.get(upload(client, work, table)).context["preview"]["files"]
    assert [file["name"] for file in files] == ["2007/tapes/449A.wav", "2005/tapes/449A.wav"]


def test_a_later_file_of_a_raven_sequence_stays_a_problem_among_the_problem_rows(world, tape, load, tmp_path):
    world.add_recording(name="next.wav")
    table = "Selection,Begin Time (s),End Time (s),Begin File\n1,1,2,tape.wav\n2,2,3,next.wav"
    load(table, "--good-rows", "--problems", tmp_path / "rest.csv")
    assert load((tmp_path / "rest.csv").read_text())[1]["counts"]["problem"] == 1


def test_a_removed_member_sees_no_private_name_on_her_imports_and_cannot_undo_them(world, tape, work):
    Collection.objects.update(private=True)
    member, client = world.user(Level.ANNOTATOR), world.client(Level.ANNOTATOR)
    world.collection.members.add(member)
    for folder in "ab":
        (world.folder / folder).mkdir()
        world.add_recording(name=f"{folder}/twin.wav")
    urls = [
        upload(client, work, b"file,start,end\ntape,1,2", **{"import": "all"}),
        upload(client, work, b"file,start,end\ntape,2,3"),
        upload(client, work, b"file,start,end\ntwin,2,3"),
    ]
    assert all(SECRET in client.get(url).text for url in urls)
    client.post(f"{urls[0]}undo/")
    world.collection.members.remove(member)
    work(allow_failure=True)
    for _ in range(2):
        assert not any(SECRET in client.get(url, follow=True).text for url in urls)
        work()
    assert "No recording is named twin" in client.get(urls[2]).text
    assert client.post(f"{urls[0]}undo/").status_code == 403
    assert len(present()) == 1
    world.client(Level.ADMIN).post(f"{urls[0]}undo/")
    work()
    assert present() == []


def test_somebody_who_is_no_longer_an_expert_cannot_undo_verified_calls(world, tape, load):
    expert = world.user(Level.EXPERT)
    batch = load(TABLE, "--verified", "--author", expert.username)[1]["batch"]
    expert.set_level(Level.ANNOTATOR)
    assert world.client(Level.EXPERT).post(f"/imports/{batch}/undo/").status_code == 403
