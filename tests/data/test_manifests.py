import numpy as np
import openpyxl
import pytest

from study.data.pictures.alignment import TARGETS, aligned
from study.errors import InputError

LANDMARKS = "left_eye_x,left_eye_y,right_eye_x,right_eye_y,mouth_x,mouth_y"


@pytest.fixture
def manifest(write_faces):
    """Writes the text, or an edit of a plain manifest of all the faces, beside them."""
    folder = write_faces("é {person}/{number}.png")
    rows = [f"é {p}/{n}.png,s{p}" for p in range(1, 12) for n in (9, 10, 11)]

    def write(text, encoding="utf-8"):
        text = text if isinstance(text, str) else text("\n".join(["path,person", *rows, ""]))
        (folder / "list.csv").write_bytes(text.encode(encoding))
        return folder / "list.csv"

    return write


EDITS = {
    "plain": lambda text: text,
    "Excel": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "semicolons": lambda text: "sep=;\n" + text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "title and gaps": lambda text: "My faces,\n\n" + text.replace("\n", "\n,\n"),
    "quotes and spaces": lambda text: '"' + text.replace(",", '", "').replace("\n", ' "\n"')[:-1],
    "other headings": lambda text: text.replace("path,person", "File name,Subject ID,Notes"),
    "unseen letters": lambda text: text.replace("s1\n", "ｓ1\u200b\n", 1),
    "backslashes": lambda text: text.replace("/", "\\"),
    "macOS accents": lambda text: text.replace("é", "e\u0301"),
    "no headings": lambda text: text.partition("\n")[2],
    "OpenCV's": lambda text: text.partition("\n")[2].replace(",", ";"),
    "CelebA's": lambda text: text.partition("\n")[2].replace(",", "  "),
    "spaces": lambda text: text.replace(",", " "),
    "person first": lambda text: "\n".join("\t".join(row.split(",")[::-1]) for row in text.splitlines()[1:]),
    "rows reversed": lambda text: "path,person\n" + "\n".join(text.splitlines()[:0:-1]),
}


@pytest.mark.parametrize("edit", EDITS)
def test_every_way_of_saving_gives_the_same_faces(edit, manifest, read, orl):
    assert read(manifest(EDITS[edit])).checksum == orl.checksum


def test_a_workbook_gives_the_faces_of_its_one_manifest(manifest, read, orl):
    text = manifest(str)
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Faces")
    for row in ["My faces"], [], ["File name", "Subject ID"]:
        sheet.append(row)
    for line in text.read_text().splitlines()[1:]:
        name, person = line.split(",s")
        sheet.append([name, float(person)])
    book.save(path := text.with_suffix(".xlsx"))
    assert read(path).checksum == orl.checksum
    sheet["B5"] = None
    book.save(path)
    with pytest.raises(InputError, match="line 5 has no person"):
        read(path)
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="several sheets"):
        read(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match=r"list\.xlsx cannot be read"):
        read(path)


def test_a_list_finds_its_pictures_in_the_folder_beside_it(tmp_path, write_faces, read, orl):
    folder = write_faces("{person:02}{number:02}.png")
    lines = [f"{file.name} {int(file.name[:2])}\n" for file in folder.iterdir()]
    (tmp_path / "identity.txt").write_text("".join(lines))
    assert read(tmp_path / "identity.txt").checksum == orl.checksum
    assert read(tmp_path).checksum == orl.checksum


def test_conditions_and_splits_come_from_their_columns(manifest, read):
    path = manifest(
        "path,person,condition,split\né 1/9.png,a,07,Train\né 1/10.png,a,1,val\né 1/11.png,a,,test"
    )
    faces = read(path)
    assert (faces.conditions, faces.splits) == (("07", "1", "3"), ("gallery", "validation", "test"))
    assert read(path, images=["1"]).sources == ("é 1/10.png",)
    assert read(path, images=[1]).sources == ("é 1/9.png",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a row of headings"),
        ("9.png,a,b", "needs a row of headings"),
        ("path,pose\né 1/9.png,left", "needs a row of headings"),
        ("path,person\n", "no rows"),
        ("path,person,person\né 1/9.png,a,b", "two columns"),
        ("path,person\né 1/9.png,a\n\nlost.png,a", "line 4: 'lost.png'"),
        ("path,person\né 1/9.png,", "line 2 has no person"),
        ("path,person\né 1/9.png,Lovelace, Ada", "line 2: more cells"),
        ('path,person\né 1/9.png,"a\né 1/10.png,a\n', "line 3"),
        ("path,person\né 1/9.png,a\né 1/9.png,b", "both a and b"),
        ("path,person\né 1/9.png,Ada\né 1/10.png,ada", "'ada' the same person as 'Ada'"),
        ("path,person\né 1/9.png,07\né 1/10.png,7.0", "same person"),
        ("path,person,condition\né 1/9.png,a,smile\né 1/10.png,a,Smile.", "same condition"),
        ("path,person,split\né 1/9.png,a,tset", "'tset'"),
        ("path,person,split\né 1/9.png,a,test\né 1/10.png,a,", "line 3 has no split"),
        ("path,person,left_eye_x\né 1/9.png,a,4", "has no left_eye_y"),
        (f"path,person,{LANDMARKS}\né 1/9.png,a,6,8,18,8,12,nan", "mouth_y is 'nan'"),
        (f"path,person,{LANDMARKS}\né 1/9.png,a,6,8,18,8,12,8", "one line"),
        (f"path,person,{LANDMARKS}\né 1/9.png,a,6,8,18,8,12,40", "outside the picture"),
        (f"path,person,{LANDMARKS}\né 1/9.png,a,.3,.3,.7,.3,.5,.8", "in pixels"),
    ],
)
def test_a_faulty_manifest_is_refused_with_its_line(text, message, manifest, read):
    with pytest.raises(InputError, match=message):
        read(manifest(text))


def test_another_encoding_is_refused_with_the_remedy(manifest, read):
    with pytest.raises(InputError, match="CSV UTF-8"):
        read(manifest(str, "cp1252"))


def test_landmarks_undo_a_planted_placement(manifest, tmp_path, save, read, stills):
    scene = np.zeros((60, 80), np.uint8)
    scene[10:34, 30:54] = stills[0]
    save(tmp_path / "faces/scene.png", scene)
    points = TARGETS * 24 - 0.5 + (30, 10)
    for order in [0, 1, 2], [1, 0, 2]:  # either eye may be called left
        cells = ";".join(f"{number:.4f}".replace(".", ",") for number in points[order].ravel())
        path = manifest(f"path;person;{LANDMARKS.replace(',', ';')}\nscene.png;a;{cells}")
        assert np.abs(read(path, size=24).pixels[0, 0].astype(int) - stills[0]).max() <= 1


@pytest.mark.parametrize("seed", range(10))
def test_eyes_and_mouth_land_on_their_targets_at_any_angle_and_scale(seed):
    random = np.random.default_rng(seed)
    angle, scale = random.uniform(-np.pi, np.pi), random.uniform(60, 130)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    points = (TARGETS - 0.5) @ turn * scale + 100 + random.normal(0, 2, (3, 2))
    y, x = np.mgrid[:200, :200]
    spots = [np.uint8(255 * np.exp(-((x - px) ** 2 + (y - py) ** 2) / 18)) for px, py in points]
    y, x = np.mgrid[:40, :32] + 0.5
    for crop, target in zip(aligned(spots, points, (40, 32), "spots"), TARGETS, strict=True):
        centre = np.average(x, weights=crop), np.average(y, weights=crop)
        assert centre == pytest.approx(target * (32, 40), abs=0.1)


def test_cropping_a_large_face_does_not_alias():
    stripes = np.tile(np.uint8([0, 0, 255, 255]), (400, 100))
    (crop,) = aligned([stripes], TARGETS * 300 + 50, (20, 20), "stripes")
    assert np.abs(crop[:, 2:-2] - 127.5).max() < 4
