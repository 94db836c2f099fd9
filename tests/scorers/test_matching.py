"""Finding facts and numbers."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks import Case, invented_numbers, key_facts
from evaltasks.common.errors import UserError
from evaltasks.dataset.load import load_rows
from evaltasks.dataset.row import Expected
from evaltasks.scorers.facts import check_facts, check_numbers
from evaltasks.scorers.matching import has_fact
from evaltasks.scorers.notation import Notation
from evaltasks.scorers.numbers import numbers_in
from evaltasks.scorers.wrapper import measure_of
from tests.support.project import REPOSITORY

words = st.text("abcçğıiöşüßλσжя", min_size=1, max_size=8)
wholes = st.integers(0, 10**10)


@pytest.mark.parametrize(
    ("fact", "text"),
    [
        ("1994", "It opened in 1994⁶."),
        ("izmir", "İZMİR"),
        ("ışık", "IŞIK"),
        ("straße", "STRASSE"),
        ("café", "CAFE\u0301"),
        ("五天", "退款需要五天。"),
        ("5天", "退款需要５天。"),
        ("49,90", "49.90 TL"),
        ("49.90 TL", "49,9TL"),
        ("1250.5", "1.250,50 TL"),
        ("14", "١٤"),
        ("14 days", "within **14**\u00a0days"),
        ("14 day", "a 14-day period"),
        ("49.90", "2*49.90"),
        ("20", "At most 20."),
        ("iade", "iadeler"),
        ("can't", "You can’t"),
        ("corporate sales|sales team", "Ask the Sales\nTeam"),
        ("c++ (new)", "C++ (new)"),
        *[("-4 °C", text) for text in ("At −4°C.", "(**–4** °C)", "-4 °C", "minus 4 °C")],
        *[
            ("5", text)
            for text in ("3-5 days", "3 -5 days", "3 - 5", "$3-$5", "A-5", "wait —5 days")
        ],
        ("14 days", "Rules:\n-keep the receipt\n-14 days"),
        ("49.90", "the price minus 49.90 TL"),
        ("0.5", ".5 kg"),
        ("1.25", "1.250 kg, or 2.5 lb"),
        ("1.125 mg", "Take 1.125mg."),
        *[("1250", f"1{gap}250") for gap in (" ", "\u202f", "\u00a0", ",", "'")],
        *[("1250", text) for text in ("1.250 TL", "1.250 kitap satıldı", "1.250 kg und 2,5 kg")],
        ("1.250", "1.250 TL"),
        ("1 250", "1,250"),
        ("1250000", "1.250.000"),
        ("200", "In room 1 200 people sat."),
        ("150000", "1,50,000"),
        ("31 days", "_31_ days"),
        ("order_id", "the __order_id__ field"),
        *[("box", "The boxes."), ("ship", "It was shipped."), ("TV", "The TVs."), ("use", "used")],
        *[("ev", "evlerinizden"), ("gün", "14 gündür"), ("kart", "kartınıza"), ("su", "suyu iç")],
        *[("Tag", "in 14 Tagen"), ("дн", "14 дней"), ("eligib", "It is the eligibility.")],
        *[("4 in", "It is a 4-inch screen."), ("10 min", "10 minutes"), ("3 Nov", "3 November")],
        ("return policy", "Our return policies"),
        ("non-refundable", "It is non-refundable."),
        ("December 9, 2017", "It ended on December 9, 20171."),
        ("1939", "It came out in 193912."),
        ("$75,000", "The limit is$75,0001."),
        ("June Gable", "She was played byJune Gable1."),
        ("14 days", "within 14[1] days"),
    ],
)
def test_a_fact_is_found(fact, text):
    assert has_fact(text, fact)


@pytest.mark.parametrize(
    ("fact", "text"),
    [
        ("20", "200 books"),
        ("20", "in 2020"),
        ("20", "20.5"),
        ("20", "20,000"),
        ("20", "1.20"),
        ("23", "2*3"),
        ("4 days", "14 days"),
        ("五天", "退款需要十五天。"),
        ("eligible", "ineligible"),
        ("a.c", "abc"),
        ("*", "anything"),
        *[("4 °C", text) for text in ("At -4 °C.", "At −4 °C.", "low: **-4** °C", "minus 4 °C")],
        *[("-4", "At 4 °C."), ("-5", "3-5 days"), ("$5", "a balance of -$5")],
        ("5", ".5 kg"),
        ("red", "Try to reduce speed."),
        *[("1.125 mg", "1125 mg"), ("1125 mg", "1.125 mg"), ("1.125 mg", "1,125 mg")],
        ("1125", "In Kadıköy, take 1.125 mg."),
        *[("200", "1\u202f200"), ("10", "10 000"), ("1200", "1\n200"), ("50", "1,50,000")],
        *[("no", text) for text in ("November", "None", "It is not so.", "Opens at noon now")],
        *[("car", "the card"), ("six", "sixty"), ("India", "It is Indiana."), ("5 m", "5 mg")],
        *[("Paris", "the parish"), ("can", "You can't."), ("contact", "contactless")],
        *[("refundable", f"non{gap}refundable") for gap in ("-", "‑", " ", "")],
        *[("2017", "Your order is 20171."), ("phone", "an iPhone"), ("3", "an mp3")],
    ],
)
def test_a_fact_is_not_found(fact, text):
    assert not has_fact(text, fact)


@given(words, st.sampled_from(["", "ler", "lardan", "'nin"]), words)
def test_a_word_is_found_in_any_case_with_a_suffix_and_never_after_a_prefix(fact, suffix, other):
    assert has_fact(f"{other} {fact}{suffix}.".upper(), fact)
    assert not has_fact(f"qq{fact}", fact)


@given(wholes, wholes)
def test_a_number_matches_only_itself(fact, written):
    assert has_fact(f"It is {written}, I think.", str(fact)) == (fact == written)
    assert not has_fact(f"{fact + 1}{fact} or {fact + 1}.{fact}1", str(fact))


@given(wholes, st.integers(0, 99))
def test_a_price_has_one_value_however_it_is_written(whole, cents):
    english = f"{whole:,}.{cents:02}"
    turkish = english.translate(str.maketrans(",.", ".,"))
    spellings = [english, turkish, f"{whole}.{cents:02}", f"{whole},{cents:02}"]
    (value,) = {one.value for one in numbers_in(" and ".join(spellings), Notation())}
    assert float(value) == float(f"{whole}.{cents:02}")
    assert all(has_fact(f"{one} TL", english) for one in spellings)


@given(st.decimals(-(10**7), 10**7, places=3))
def test_a_number_keeps_its_sign_and_decimals_in_each_locale(number):
    english = f"{number:,}"
    for mark, text in ((".", english), (",", english.translate(str.maketrans(",.", ".,")))):
        (read,) = numbers_in(f"It is {text} kg.", Notation(mark))
        assert float(read.value) == float(number)


@pytest.mark.parametrize(
    ("locale", "question", "found"),
    [(None, "?", 0), (None, "Kaç kişi?", 1), ("de", "?", 1), ("de_CH", "?", 0), ("en", "kişi", 0)],
)
def test_a_locale_or_else_the_question_says_what_a_point_is(locale, question, found):
    case = Case(question, "1.250", Expected(facts=["1250"], reference=["1250"]))
    for scorer in (key_facts, invented_numbers):
        assert measure_of(scorer(locale)).check(case).value == found


def test_an_unknown_locale_is_refused():
    with pytest.raises(UserError, match="the locale turkish is not known"):
        key_facts("turkish")


@pytest.mark.parametrize(
    ("answer", "context", "value"),
    [
        ("18 C", "-18 C", 0),
        ("-18 C", "18 C", 0),
        ("−18 C", "at -18 C", 1),
        ("1125 mg", "1.125 mg", 0),
        ("1.250", "1.250 TL", 1),
        ("1 200", "1,200", 1),
        ("5 days", "3-5 days", 1),
        ("He had 328 wins12.[^3^] In May 19951.⁴", "328 wins, May 1995", 1),
    ],
)
def test_a_number_is_given_only_with_its_sign_and_value(answer, context, value):
    assert check_numbers(Case("?", answer, context=[context])).value == value


@given(st.text() | st.text("0123 .,-_\n[]¹in"))
def test_an_answer_that_repeats_the_question_invents_nothing(text):
    assert check_numbers(Case(text, text)).value == 1


def test_the_score_is_the_share_found_and_names_what_is_missing():
    outcome = check_facts(Case("q", "30 days", Expected(facts=["14 days", "30 days"])))
    assert (outcome.value, outcome.explanation) == (0.5, "missing fact: 14 days")
    assert not check_facts(Case("q", "30 days")).applicable


@pytest.mark.parametrize(
    ("answer", "invented"),
    [
        ("It costs 49.90 TL.", None),
        ("For 200 books you have 14 days.", None),
        ("1. Pack it.\n2. Send it [3], as returns-7 says.", None),
        ("It costs 59.90 TL.", "59.90"),
        ("You may return 20.", "20"),
        ("45. That is the limit.", "45"),
        ("It costs 11.2 TL.", "11.2"),
    ],
)
def test_invented_numbers(answer, invented):
    expected, cited = Expected(reference="14 days"), ["returns-7", "1.2", ""]
    outcome = check_numbers(Case("200 books?", answer, expected, cited, ["49,90 TL"]))
    why = f"invented number: {invented}" if invented else "no invented number"
    assert (outcome.value, outcome.explanation) == (float(not invented), why)


@pytest.mark.parametrize("dataset", ["policy_qa", "policy_qa_tr"])
def test_each_bookstore_reference_holds_its_own_facts(dataset):
    rows = load_rows(Path(REPOSITORY, "datasets", dataset, "v1.jsonl"))
    outcomes = {
        row.id: check_facts(Case("", reference, row.expected))
        for row in rows
        for reference in row.expected.reference
        if row.expected.facts
    }
    assert len(outcomes) > len(rows) / 2
    assert {id_: one.explanation for id_, one in outcomes.items() if one.value != 1} == {}
