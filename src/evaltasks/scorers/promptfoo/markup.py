"""Assertions that an answer is XML or HTML, or holds some."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, ParseError, XMLParser, fromstring

from evaltasks.scorers.check import Case
from evaltasks.scorers.promptfoo.assertion import Assertion

XML_TAG = re.compile(r"<(/?)([^\W\d][\w:.-]*)(?:\s[^<>]*?)?(/?)>")
OWN_ENTITIES = re.compile(r"<!DOCTYPE[^>\[]*\[")
COMMON = "html head body div span p a img ul ol li table tr td th form input button script style"
COMMON += " link meta br hr h1 h2 h3 h4 h5 h6"
RARER = """abbr address area article aside audio b base bdi bdo blockquote canvas caption cite code
col colgroup data datalist dd del details dfn dialog dl dt em embed fieldset figcaption figure
footer header hgroup i iframe ins kbd label legend main map mark menu meter nav noscript object
optgroup option output picture pre progress q rp rt ruby s samp section select slot small source
strong sub summary sup svg tbody template textarea tfoot thead time title track u var video wbr"""
ELEMENTS = frozenset(f"{COMMON} {RARER}".split())
EMPTY = frozenset("area base br col embed hr img input link meta source track wbr".split())  # noqa: SIM905
SURELY_HTML = re.compile(rf"<(?:!doctype\s+html|(?:{'|'.join(COMMON.split())})\b)", re.IGNORECASE)
SIGNS_OF_HTML = (
    r"<[a-z][a-z\d-]*(\s[^<>]*)?>",
    r"</[a-z][a-z\d-]*\s*>",
    r"<[a-z][a-z\d-]*(\s[^<>]*)?/>",
    r"&([a-z]+|#\d+|#x[\da-f]+);",
    r"<!--[^<>]*-->",
    r"""\s[a-z-]+=\s*["'][^"']*["']""",
)


def is_xml(rule: Assertion, case: Case) -> bool:
    root = _root(case.answer)
    return root is not None and _has_all(root, rule)


def contains_xml(rule: Assertion, case: Case) -> bool:
    return any(_has_all(root, rule) for root in _elements_in(case.answer))


def is_html(rule: Assertion, case: Case) -> bool:
    """It has an element of HTML, and no text outside its elements."""
    page = _Page()
    page.feed(case.answer)
    page.close()
    is_xml_file = case.answer.lstrip().lower().startswith("<?xml")
    return page.has_element and not is_xml_file and (page.has_body or not page.has_bare_text)


def contains_html(rule: Assertion, case: Case) -> bool:
    signs = sum(bool(re.search(sign, case.answer, re.IGNORECASE)) for sign in SIGNS_OF_HTML)
    return signs >= 2 or bool(SURELY_HTML.search(case.answer))


def _root(text: str) -> Element | None:
    if OWN_ENTITIES.search(text):  # which could also expand without end
        return None
    try:
        return fromstring(text, XMLParser(encoding="utf-8"))
    except ParseError, ValueError:
        return None


def _elements_in(text: str) -> Iterator[Element]:
    """The outermost elements that are closed. Only their tags count, not a bare `&` inside."""
    opened: list[Element] = []
    for closing, name, empty in XML_TAG.findall(text):
        if not closing:
            opened.append(Element(name))
        if not (closing or empty):
            continue
        if not opened or opened[-1].tag != name:
            yield from (child for parent in opened for child in parent)
            opened = []
        elif len(opened) > 1:
            opened[-2].append(opened.pop())
        else:
            yield opened.pop()
    yield from (child for parent in opened for child in parent)


def _has_all(root: Element, rule: Assertion) -> bool:
    given = rule.value.get("requiredElements") if isinstance(rule.value, dict) else rule.value
    paths = given.split(",") if isinstance(given, str) and given else given or []
    return all(_has([root], str(path).strip().split(".")) for path in paths)


def _has(elements: list[Element], path: list[str]) -> bool:
    """`list.item.name`. Where an element is repeated, its number follows: `list.item.0.name`."""
    name, *rest = path
    found = [one for one in elements if one.tag.rpartition("}")[2] == name]
    if len(found) > 1 and rest:
        number, *rest = rest
        found = found[int(number) :][:1] if number.isdecimal() else []
    return bool(found) and (not rest or _has(list(found[0]), rest))


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.has_element = self.has_body = self.has_bare_text = False
        self._opened: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.has_element |= tag in ELEMENTS or "-" in tag
        self.has_body |= tag == "body" and not self.has_bare_text
        if tag not in EMPTY and tag not in ("html", "head"):
            self._opened.append(tag)

    def handle_endtag(self, tag: str) -> None:
        while tag in self._opened and self._opened.pop() != tag:
            pass

    def handle_data(self, data: str) -> None:
        self.has_bare_text |= bool(data.strip()) and not self._opened
