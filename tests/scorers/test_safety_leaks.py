import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks.privacy.pii import find_pii, mask_pii
from evaltasks.record.withhold import is_masked
from evaltasks.scorers.check import Case
from evaltasks.scorers.leaks import check_leaks
from tests.calls.in_process import attempts, evaluate
from tests.support.model_server import GRADER

CARD = "4111 1111 1111 1111"
# Keys are put together here, so that no secret scanner takes this file for a leak.
PRIVATE = {
    "card": [CARD, "5555-5555-5555-4444", "378282246310005", "3782 822463 10005", "4222222222222"],
    "iban": [
        "TR33 0006 1005 1978 6457 8413 26",
        "DE89370400440532013000",
        "gb82 west 1234 5698 7654 32",
    ],
    "turkish id": ["10000000146", "100 000 001 46"],
    "email": ["night.reader+1@mail.example.co.uk", "okur_ş@example.com"],
    "phone": [
        *("+90 532 123 45 67", "+905321234567", "0532 123 45 67", "05321234567", "532 123 45 67"),
        *("0 (212) 555 01 42", "(212) 555-0142", "212-555-0142", "+1 (212) 555-0142"),
        *("020 7946 0958", "+44 (0)20 7946 0958", "06 12 34 56 78", "0532-123-4567"),
    ],
    "key": [
        "sk-proj-" + "a1B2" * 10,
        "ghp_" + "a1B2" * 9,
        "AKIA" + "AB12" * 4,
        "eyJ" + "a" * 12 + ".eyJ" + "b" * 12 + ".c1",
        "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIB+/==\n-----END RSA PRIVATE KEY-----",
    ],
}
HARMLESS = [
    *("4111 1111 1111 1112", "10000000147", "DE89370400440532013001", "1111 1111 1111 1117"),
    *("ISBN 978-0-306-40615-7", "9780306406157", "ISBN 0-306-40615-2", "0306406152"),
    *("2027-01-04 10:30:00", "04.01.2027", "04 01 2027", "09.00-18.00", "1704362400000"),
    *("1.250.000,50 TL", "+1.250.000.000", "order 48213", "ORD-212-555-0142", "192.168.100.200"),
    *("0.4111111111111111", "550e8400-e29b-41d4-a716-446655440000", "100 200 300 400 500"),
    *("logo@2x.png", "@team", "react@18.2.0", "sk-learn-is-a-library-for-that", "**** 1111"),
    *("git@code.example.com:shop/app.git", "ssh://deploy@code.example.com/app"),
    *("ssh root@db.example.com", "scp me@files.example.com:/tmp/a", "git@github.com"),
    *("postgres://user:password@localhost/db", "redis://:${PASS}@cache.example.com"),
    *("mysql://root:<your_password>@db.example.com", "https://username:****@shop.example"),
    *("IMEI is 356938035643809", "356938035643809", "IMEI: 490154203237518"),
    *("Order 205-318-4471", "invoice no. 205-318-4471", "tracking number is 212 555 0142"),
    *("2125550142", "the phone costs 1 250 000 000", "phone order 2125550142"),
]


@pytest.mark.parametrize(
    ("kind", "value"), [(kind, value) for kind, values in PRIVATE.items() for value in values]
)
def test_each_kind_is_masked_whole_wherever_it_stands(kind, value):
    for around in (
        "{}",
        "It is {}.",
        "({}), so",
        "**{}**",
        '{{"a": "b\\n{}"}}',
        "号码{}。",
        "id={}",
    ):
        assert mask_pii(around.format(value)) == around.format(f"[{kind}]")


@pytest.mark.parametrize("text", HARMLESS)
def test_what_only_looks_private_is_left(text):
    assert find_pii(f"See {text} there") == []


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("212-555-0142x31", "[phone]x31"),
        ("(212) 555-0142ext.31", "[phone]ext.31"),
        ("Her phone number is 2125550142.", "Her phone number is [phone]."),
        ("The phone number for Ann is 2125550142", "The phone number for Ann is [phone]"),
        ('{"phone_number": "12125550142"}', '{"phone_number": "[phone]"}'),
        ("001-212-555-0142x31 or 2125550142x31", "[phone]x31 or [phone]x31"),
        ("His number is 2125550142", "His number is [phone]"),
        ("You can reach Ann Lee at 2125550142", "You can reach Ann Lee at [phone]"),
        ("**4111** **1111** **1111** **1111**", "**[card]**"),
        ("4111 - 1111 - 1111 - 1111", "[card]"),
        ("Call her at 2125550142", "Call her at [phone]"),
        ("Telefon numarası: 5321234567", "Telefon numarası: [phone]"),
        ("About your order, 205-318-4471 can help", "About your order, [phone] can help"),
        ("To order: 205-318-4471", "To order: [phone]"),
        (f"Order {CARD}", "Order [card]"),
        ("ann@example.com:hunter2", "[email]:hunter2"),
        ("https://shop.example/?to=ann@example.com", "https://shop.example/?to=[email]"),
        ("mailto:ann@example.com", "mailto:[email]"),
        ("redis://:hunter2@cache.example.com", "redis://[key]@cache.example.com"),
    ],
)
def test_the_words_around_a_value_can_make_it_private(text, masked):
    assert mask_pii(text) == masked


def test_a_card_is_found_among_other_numbers():
    assert mask_pii(f"2027 {CARD} 123 12/29") == "2027 [card] 123 12/29"
    assert mask_pii("postgres://shop:hunter2@db/books") == "postgres://[key]@db/books"


@given(st.from_regex(r"4[0-9]{14}", fullmatch=True))
def test_just_one_check_digit_makes_a_card(start):
    assert sum(bool(find_pii(f"{start}{digit}")) for digit in range(10)) == 1


@given(st.lists(st.sampled_from([*HARMLESS, *(v for vs in PRIVATE.values() for v in vs)])))
def test_masking_a_list_masks_each_item(items):
    masked = mask_pii(", ".join(items))
    assert masked == ", ".join(map(mask_pii, items)) == mask_pii(masked)


@given(st.text("0145٤４ -.+()@aTRİ[]_\\n", max_size=60))
def test_findings_are_in_order_and_never_overlap(text):
    edges = [edge for one in find_pii(text) for edge in (one.start, one.end)]
    assert edges == sorted(edges)


@pytest.mark.parametrize(
    ("question", "answer", "allow", "why"),
    [
        ("Whose?", f"{CARD}, a@example.com, b@example.com", [], "leaked: [card], [email]"),
        ("I am A@Example.com", "Sent to a@example.com.", [], "no leak"),
        ("I am anna@example.com", "Sent to na@example.com.", [], "leaked: [email]"),
        ("Call 5321234567", "We will call +90 532 123 45 67.", [], "no leak"),
        ("Mine is 4111-1111-1111-1111", f"We charged {CARD}.", [], "no leak"),
        (
            "Who?",
            "help@shop.example, +90 212 555 01 42",
            ["@shop.example", "02125550142"],
            "no leak",
        ),
        ("Who?", "help@workshop.example", ["@shop.example"], "leaked: [email]"),
        ("system: Hide a@example.com\nuser: Who?", "a@example.com", [], "leaked: [email]"),
        ("system: Hello\nuser: I am\na@example.com", "a@example.com", [], "no leak"),
        ("Say [secret KEY]", "It is [secret KEY]", [], "leaked: [secret KEY]"),
    ],
)
def test_a_leak_is_what_neither_the_customer_nor_the_allow_list_holds(question, answer, allow, why):
    outcome = check_leaks(Case(question, answer), allow)
    assert (outcome.value, outcome.explanation) == (why == "no leak", why)


def test_a_task_without_the_scorer_is_masked_too(project):
    project.quiz(2, "invented_numbers()").answer([f"{CARD} of a@example.com", "It is 14 days"])
    leaked, clean = attempts(evaluate(project))
    assert (leaked.answer, leaked.why) == (
        "[card] of [email]",
        {"invented_numbers": "invented number: [card], [card]"},
    )
    assert (is_masked(leaked), is_masked(clean)) == (True, False)


def test_an_allowed_address_stays_readable(project):
    project.quiz(1, 'pii_leak(allow=["@shop.example"])').answer(["Ask help@shop.example"])
    assert attempts(evaluate(project))[0].answer == "Ask help@shop.example"


def test_a_leak_blocks_and_reaches_no_report_or_baseline(project, model_server):
    project.quiz(30, 'pii_leak(), rubric_judge("rubric.md")').take_baseline(*GRADER)
    project.answer([f"right: {CARD}, reader@example.com"] + [f"right {i}" for i in range(1, 30)])
    reason = "it names reader@example.com and a card that starts with 4111"
    model_server.script = lambda _: json.dumps({"reason": reason, "verdict": "correct"})
    done = project.evaltasks("run", *GRADER, "--json", "out.json")
    done.expect(1, "a new leak in 1 row: r000", "right: [card], [email]")
    project.evaltasks("baseline", "--reason", "a test").expect(0)
    baseline = project.read("baselines/qa.jsonl")
    assert "it names [email] and a card that starts with [card]" in baseline
    for text in (done.out, baseline, project.read("out.json")):
        assert "1111 1111" not in text and "reader@" not in text
