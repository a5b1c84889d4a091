import pytest

from pairrank.assess.judges.names import Names


@pytest.mark.parametrize(
    ("judge", "title"),
    [
        ("王伟", "王伟的评审"),
        ("王 伟", "由王伟评审"),
        ("김민수", "김민수의 심사"),
        ("Ann", "Ann的评审"),
        ("Иванов", "Оценки Иванова"),
        ("Łukasz Søren", "LUKASZ asked"),
        ("Ann Lee", "Lee's panel"),
        ("Ann", "AnnsPanel"),
        ("ann.lee@example.org", "For Ann"),
        ("Kowalski", "Oceny Kowalskiego"),
        ("rater_12", "Without Rater 12"),
        ("José", "Jose\N{COMBINING ACUTE ACCENT}"),
    ],
)
def test_a_name_is_found_in_any_script_case_and_spelling(judge, title):
    assert Names(["Zelda", judge]).in_title(title) == judge


@pytest.mark.parametrize(
    ("judge", "title"),
    [("Ann", "Annual planning"), (7, "Round 7"), ("B", "Plan B"), ("visitor 1", "Visitor centres"), ("王伟", "评审")],
)
def test_an_id_a_role_or_a_part_of_a_word_is_no_name(judge, title):
    assert Names([judge]).in_title(title) is None


def test_a_label_must_hold_the_whole_name():
    names = Names(["math_lover"])
    assert (names.in_label("math"), names.in_label("by Math Lover")) == (None, "math_lover")
