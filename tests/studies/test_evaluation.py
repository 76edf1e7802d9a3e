import shutil

from annotations.exchange.catalogs import import_catalog
from annotations.people.models import Level
from annotations.recordings.models import Collection
from tests.simulated import TYPES, box_round, scene, write_call


def start(world, work, catalog):
    expert = world.client(Level.EXPERT)
    form = {"catalog": catalog.pk, "collections": list(Collection.objects.values_list("pk", flat=True))}
    url = expert.post("/evaluations/", form, format="multipart")["Location"]
    assert "Waiting for its turn" in expert.get(url).text
    work(allow_failure=True)
    return expert, url


def test_evaluate_prints_the_papers_tables(command, catalog_folder):
    code, text, _ = command("evaluate", catalog_folder, "--method", "all")
    assert code == 0
    assert all(f"Table {number}:" in text for number in ("I", "II", "III"))


def test_only_queries_with_a_possible_match_are_counted(command, catalog_folder, tmp_path):
    write_call(tmp_path / "queries" / f"{TYPES[1].name.lower().replace('0', '')}.wav", TYPES[1], 70)
    write_call(tmp_path / "queries" / "X9.wav", TYPES[2], 71)
    _, [figures], _ = command("evaluate", catalog_folder, "--queries", tmp_path / "queries", "--json")
    assert (figures["method"], figures["n"], figures["top1"], figures["map"]) == ("default", 1, 1, 1)


def test_a_call_is_never_matched_against_its_own_group(command, catalog_folder, tmp_path):
    folder = shutil.copytree(catalog_folder, tmp_path / "calls")
    rows = [f'"{clip.name}",{clip.name[:5]},{clip.name[:5]}' for clip in folder.iterdir()]
    (folder / "labels.csv").write_text("\n".join(["file,label,group", *rows]))
    code, _, errors = command("evaluate", folder)
    assert code == 1
    assert "from another group" in errors[0]


def test_a_cell_of_the_confusion_matrix_opens_its_calls(world, work, catalog_folder):
    catalog = import_catalog(catalog_folder, "Catalog").catalog
    heard = scene(3, TYPES[:1], 5)
    wrong = catalog.label_named(TYPES[1].name)
    box = box_round(heard.calls[0])
    stray = world.draw(world.add_recording(heard.clip), world.user(Level.EXPERT), label=wrong, status="verified", **box)
    expert, url = start(world, work, catalog)
    cell = f"label={TYPES[1].name}&amp;predicted={TYPES[0].name}"
    assert cell in expert.get(url).text
    assert list(expert.get(f"{url}?{cell.replace('amp;', '')}").context["calls"]) == [stray.call]
    lines = b"".join(expert.get(f"{url}report.csv").streaming_content).decode("utf-8-sig").splitlines()
    assert lines[0] == '"Methods, with 95% intervals"'
    assert lines[lines.index("Confusion matrix") + 3].startswith(f"{TYPES[1].name},1,")
    table = expert.get(f"{url}confusion.csv").getvalue().decode("utf-8-sig").splitlines()
    assert table[2].startswith(f"{TYPES[1].name},1,")
    assert f">{TYPES[1].name}</text>" in expert.get(f"{url}confusion.svg").text


def test_calls_of_one_recording_are_never_scored_against_each_other(world, work):
    for start_s in (0, 2):
        world.change(world.draw(start_s=start_s, end_s=start_s + 1), label=world.label(), status="verified")
    expert, url = start(world, work, world.catalog)
    assert "two different recordings" in expert.get(url).text


def test_a_missing_file_is_named_and_the_rest_are_scored(world, work, catalog_folder):
    catalog = import_catalog(catalog_folder, "Catalog").catalog
    gone = catalog.clips.recordings.earliest("pk")
    gone.file.unlink()
    expert, url = start(world, work, catalog)
    page = expert.get(url)
    assert f"1 call was left out, because the audio could not be read: {gone.name}" in page.text
    assert (page.context["scored"], "even sample" in page.text) == (6, False)
