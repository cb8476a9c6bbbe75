"""Which part of a path is the person."""

import re

import pytest

from study.errors import InputError

NAMES = ["ann", "bob", "cyd", "dee"]


@pytest.fixture
def lay_out(tmp_path, save, stills):
    """Four people in three groups, with two pictures in each. `shot` counts all six of a person."""

    def write(template, groups):
        for person, name in enumerate(NAMES, 1):
            for shot in range(6):
                fields = {
                    "n": shot // 2 + 1,
                    "take": shot % 2 + 1,
                    "shot": shot + 1,
                    "age": 20 + 7 * person + shot // 2,
                }
                path = template.format(id=person, name=name, group=groups.split()[shot // 2], **fields)
                save(tmp_path / f"{path}.png", stills[6 * person + shot])
        return tmp_path

    return write


def grouping(faces, stills):
    """For each person read, the people whose pictures they were given."""
    owner = {still.tobytes(): index // 6 for index, still in enumerate(stills)}
    return sorted(
        sorted({owner[still.tobytes()] for still in faces.pixels[faces.labels == label, 0]})
        for label in range(len(faces.people))
    )


@pytest.mark.parametrize(
    ("template", "groups"),
    [
        ("cam_{n}/{id:03}_cam{n}_{take}", "- - -"),
        ("set/{group}/{id:03}_{group}_{take}", "kinect webcam phone"),
        ("{group}/10{id}_{shot}", "Gallery_Match Probe Probe"),
        ("{group}/10{id}_{shot}", "known asked asked"),
        ("{group}/{id:03}_{take}", "near middle far"),
        ("{group}/{name}_{shot}", "before during after"),
        ("{group}/subject{id}_{take}", "a b c"),
        ("{n}/{id:04}_{shot}", "- - -"),
        ("{group}/s{id}/{take}", "train test holdout"),
        ("{group}/{name}/{take}", "spring summer winter"),
        ("distance_{n}/cam_{take}/{id:03}_{n}", "- - -"),
        ("{group}/{name}_{take}", "2024-01-05 2024-02-11 2024-03-02"),
        ("cam{n}_s{id}_{take}", "- - -"),
        ("cam{n}_{id}_{shot}", "- - -"),
        ("kinect{n}_{id:03}_{take}", "- - -"),
        ("c{n}-p{id}-{take}", "- - -"),
        ("2024010{n}_{name}_{take}", "- - -"),
        ("2024-01-0{n}_{name}_{take}", "- - -"),
        ("{group}_{name}_{take}", "000 045 090"),
        ("{group}_{id}_{take}", "-30 0 30"),
        ("{age}_{name}_{take}", "- - -"),
        ("{name}_{age}_{take}", "- - -"),
        ("{name}_cam{n}_{take}", "- - -"),
        ("{name}_{group}_{take}", "smile neutral sad"),
        ("{n}_{name}_{take}", "- - -"),
    ],
)
def test_cameras_roles_and_dates_are_refused_with_the_setting_that_gives_the_people(
    template, groups, lay_out, read, stills
):
    folder = lay_out(template, groups)
    with pytest.raises(InputError, match="Choose a reading") as refusal:
        read(folder)
    offers = re.findall(r"data\.pattern='(.*)'  gives (\d+) people", str(refusal.value))
    assert len(offers) > 1
    for pattern, count in offers:
        assert len(read(folder, pattern=pattern).people) == int(count)
    assert grouping(read(folder, pattern=offers[0][0]), stills) == [[1], [2], [3], [4]]


@pytest.mark.parametrize(
    ("template", "groups"),
    [
        ("{name}/{shot:03}", "- - -"),
        ("{id}/{shot}", "- - -"),
        ("female{id:02}/{shot}", "- - -"),
        ("male{id:02}/{n}_{take}", "- - -"),
        ("{name}/{name}_{n}_{take}", "- - -"),
        ("{id:03}/{id:03}_{n:02}_{take:02}", "- - -"),
        ("{name}/{shot:02}_{group}", "calm calm cross"),
        ("{name}/{n}_{take}", "- - -"),
        ("0400{id}/{shot:02}_{id}", "- - -"),
        ("{name}/{group}{take}", "calm cross glad"),
        ("{name}/IMG_{shot:04}", "- - -"),
        ("{name}/2024010{id}_{shot}", "- - -"),
        ("{name}/20240101_{id}{shot}", "- - -"),
        ("{name}/{group}_{id}{take}", "smile neutral sad"),
        ("{name}/cam{n}_{name}_{take}", "- - -"),
        ("{name}/session{shot}/1", "- - -"),
        ("{name}/s{n}/{take}", "- - -"),
        ("{name}/{n}/{take}", "- - -"),
        ("{id:03}_cam{n}_{take}", "- - -"),
        ("{id:03}_s{n}_{take}", "- - -"),
        ("{id}_{group}_{take}", "calm cross glad"),
        ("{id}_{name}_{shot}", "- - -"),
        ("200{id}_{shot}", "- - -"),
        ("m-{id:03}-{shot:02}", "- - -"),
        ("s{id}_{group}_{take}", "000 045 090"),
        ("{name}_smith_{shot:04}", "- - -"),
        ("yaleB{id:02}_P00A+0{n}0E+{take}0", "- - -"),
    ],
)
def test_usual_layouts_are_read_without_a_question(template, groups, lay_out, read, stills):
    assert grouping(read(lay_out(template, groups)), stills) == [[1], [2], [3], [4]]


def test_the_folders_of_a_refused_layout_become_conditions(lay_out, read):
    folder = lay_out("{group}/10{id}_{shot}", "Gallery_Match Probe Probe")
    with pytest.raises(InputError) as refusal:
        read(folder)
    faces = read(folder, pattern=re.findall(r"data\.pattern='(.*)'", str(refusal.value))[0])
    assert faces.conditions[:3] == ("Gallery_Match", "Gallery_Match", "Probe")


def test_names_that_recur_in_every_folder_may_be_the_people(lay_out, read):
    with pytest.raises(InputError, match="gives 4 people: ann, bob"):
        read(lay_out("{group}/{name}", "near middle far"))


def test_groups_that_share_nobody_are_not_people(lay_out, read):
    with pytest.raises(InputError, match="may not be people"):
        read(lay_out("{group}/subject{n}{id}/{take}", "staff students guests"))
