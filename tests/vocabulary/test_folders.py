import pytest

from annotations.core.errors import Refused
from annotations.vocabulary.folders import read_folder


def read(folder, *names, table=None):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    if table:
        (folder / "labels.csv").write_bytes(table)
    found = read_folder(folder)
    return [(file.call_type, file.subtype, file.pods) for file in found.files], found.problems


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("S02ii-J-3.wav", ("S02", "ii", ("J",))),
        ("S10-J,K,L.WAV", ("S10", "", ("J", "K", "L"))),
        ("S44-J-2 2.wav", ("S44", "", ("J",))),
        ("n4_a30_2.flac", ("n4", "", ("A30",))),
        ("N9.2 (copy).aif", ("N9.2", "", ())),
        ("N4-faint.wav", ("N4", "", ())),
        ("N7ii/take 1.wav", ("N7", "ii", ())),
        ("unzipped/S01-J.wav", ("S01", "", ("J",))),
    ],
)
def test_type_subtype_and_pods_are_read_from_a_name(tmp_path, name, expected):
    assert read(tmp_path, name, ".DS_Store", "__MACOSX/._a.wav", "picture.png") == ([expected], [])


def test_folders_name_types_unless_the_clips_do(tmp_path):
    found, _ = read(tmp_path, "2019/S02.wav", "J pod/S01-J-1.wav", "upsweep/ex1.wav")
    assert [call_type for call_type, *_ in found] == ["S02", "S01", "upsweep"]


@pytest.mark.parametrize(
    "table",
    [
        'file,label,subtype,pods\nråk.wav,S02,ii,"J,K"\n'.encode(),
        "\ufeffFile;Label;Pods\r\nråk.wav;S02ii;J,K\r\n;;\r\n".encode(),
        "Our calls\r\n\r\nCall type;File name;Pod\r\n S02ii ;C:\\calls\\RÅK.WAV;j k\r\n".encode("cp1252"),
        "file,label,subtype,pods\nråk.wav,S02ii,NA,J and K pods\nTotal,1,,\n".encode(),
        "file\tlabel\tpods\rråk\tS02ii\tJ+K\r".encode("utf-16"),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, table):
    assert read(tmp_path, "råk.wav", table=table) == ([("S02", "ii", ("J", "K"))], [])


def test_no_row_and_no_clip_is_dropped_silently(tmp_path):
    table = b"file,label\na.wav,N1\ngone.wav,N2\nb.wav,\nx.wav,N3\nS01-J,L.wav,S01\na.wav,N1?\n"
    found, problems = read(tmp_path, "a.wav", "b.wav", "c.wav", "1/x.wav", "2/x.wav", table=table)
    assert found == [("N1", "", ())]
    causes = [
        "line 3: no file",
        "line 4: b.wav has no label",
        "line 5: several",
        "line 6: it has more",
        "unsure",
        "c.wav: it is",
    ]
    assert all(cause in problem for cause, problem in zip(causes, problems, strict=True))


def test_a_table_without_the_needed_columns_is_refused_by_name(tmp_path):
    with pytest.raises(Refused, match=r"labels\.csv: .*file and label"):
        read(tmp_path, "a.wav", table=b"a.wav,N1\n")
