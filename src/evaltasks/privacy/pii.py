"""Finding and masking personal data and keys in text, in time linear in its length."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

GAP = r"[ \u00a0\u2009\u202f.\-\u2010-\u2013]"
# Not part of a longer number, a decimal or a code such as ORD-5551234567.
ALONE = r"(?<![A-Za-z\d])(?<![A-Za-z\d]-)(?<!\d\.)"
ENDS = r"(?![A-Za-z\d]|[-.]\d)"
PHONE_ENDS = rf"(?:{ENDS}|(?=(?i:x|ext\.?)\d{{1,6}}\b))"  # an extension may follow

LETTER = r"A-Za-z0-9\u00c0-\u024f"
EMAIL = re.compile(
    rf"[{LETTER}_.%+-]{{1,64}}+@(?:[{LETTER}-]{{1,63}}\.){{1,8}}"
    r"(?!(?:png|jpe?g|gif|svg|webp)\b)[A-Za-z]{2,24}"  # logo@2x.png is a file
)
CARD_GAP = rf"(?:{GAP}|[*\u200b]){{1,5}}"  # also ` - `, and Markdown's emphasis on each group
# These look ahead, so that a candidate which fails its checksum hides no other.
CARD = re.compile(
    rf"(?<![A-Za-z\d])(?<!\d\.)(?=(\d{{13,19}}|\d{{4}}(?:{CARD_GAP}\d{{3,6}}){{2,4}})(?!\d))"
)
IBAN = re.compile(rf"(?<![A-Za-z\d])(?=([A-Za-z]{{2}}[0-9]{{2}}(?:{GAP}?[A-Za-z0-9]){{11,30}}))")
TURKISH_ID = re.compile(rf"{ALONE}(?:\d{{11}}|\d{{3}} \d{{3}} \d{{3}} \d\d){ENDS}")
PHONE = re.compile(
    rf"""{ALONE}(?:
        \+[1-9]\d{{0,2}} (?:{GAP}?\(\d{{1,4}}\))? (?:{GAP}?\d){{6,12}}           # +44 20 7946 0958
      | (?:(?:00)?1{GAP})?
            (?:\([2-9]\d\d\){GAP}?|[2-9]\d\d[-.]) \d{{3}}[-. ]\d{{4}}            # (212) 555-0142
      | [2-9]\d{{9}} (?=x\d)                                                     # 2125550142x31
      | (?<!\d\ ) [2-9]\d\d\ \d{{3}}\ \d{{4}} (?!\ \d)                           # 212 555 0142
      | (?:0\ ?[2-58]\d\d | (?:0\ ?)?\(0?[2-58]\d\d\))
            {GAP}?\d{{3}} {GAP}\d\d {GAP}?\d\d                                   # 0532 123 45 67
      | (?<!\d\ ) 5\d\d\ \d{{3}}\ \d\d\ \d\d | 0[57]\d\d{GAP}?\d{{7}}
      | (?<!\d\ ) (?:0[1-9]\d{{1,3}} | \(0[1-9]\d{{0,3}}\))
            \ (?:\d{{3,4}}\ \d{{3,4}}|\d{{6,8}})                                 # 020 7946 0958
      | 0[1-9](?:\ \d\d){{4}}                                                    # 06 12 34 56 78
    ){PHONE_ENDS}""",
    re.VERBOSE,
)
# Bare digits are a phone number only where the text says so.
NAMED_PHONE = re.compile(
    r"(?<![a-z\[])(?:(?:tele|cell)?phone|tel|mobile|cell|fax|whatsapp|(?:his|her|their) number"
    r"|(?:call|text|reach|contact)(?:(?: (?-i:[A-Z])\w{1,20}\.?){1,2}(?= (?:at|on) ))?"
    r"|telefon\w{0,6}|cep|gsm)"
    r"(?:[\W_]{0,4}(?:number(?: (?:for|of|on) [^\d.,]{1,30}(?= is))?|numaras\w{1,5}|no|is|was"
    r"|at|on|me|us|him|her|them)){0,4}"
    rf"[^\w+,]{{1,6}}(\d(?:[ -]?\d){{8,12}}){PHONE_ENDS}",
    re.IGNORECASE,
)
LABEL_END = r"(?:[\W_]{0,3}(?:number|numaras\w{1,5}|no|id|code|is|was)){0,3}[^\w,]{1,6}\Z"
OTHER_NUMBER = re.compile(
    r"(?<![a-z])(?<!to )(?:order|invoice|ticket|tracking|reference|confirmation|booking|serial"
    rf"|case|part|model|sku|isbn|imei|sipariş|fatura|takip){LABEL_END}",
    re.IGNORECASE,
)
DEVICE_NUMBER = re.compile(rf"(?:imei|iccid){LABEL_END}", re.IGNORECASE)
LONGEST_LABEL = 40
# user@host as a login: in a URL, after ssh, or before a path as git and scp write it.
BEFORE_A_LOGIN = re.compile(r"(?:://(?:[^\s/@]{0,200}:)?|\b(?:ssh|sftp)(?: -\w)? )\Z")
AFTER_A_LOGIN = re.compile(r":(?:[~/]|[\w.-]{1,64}(?:/|\.git\b))")
URL_PASSWORD = re.compile(r"(?<=://)[^\s/:@]{0,64}:([^\s/@]{1,128})(?=@)")
PLACEHOLDER = re.compile(
    r"(?:(?:your|my|db|user)[_-]?){0,2}(?:pass(?:wd|word)?|pwd?|secret|token)(?:[_-]?here)?"
    r"|changeme|[x*.]+|<.*>|\[.*\]|\$?\{.*\}|(?-i:\$[A-Z_]+)|%s",
    re.IGNORECASE,
)
SIGNED_AMOUNT = re.compile(r"\+\d{1,3}(?:( \d{3}){2}|(\.\d{3})+)|\+\d+\.\d+")
KEY = re.compile(
    r"""(?<![A-Za-z0-9_-])(?:
        (?:sk|gsk|xai|pplx|glpat|xox[abeprs]|[sr]k_(?:live|test)|whsec|github_pat)[-_]
            (?=[\w-]{0,80}\d)[\w-]{16,}
      | (?:gh[oprsu]|hf|npm)_[A-Za-z0-9]{30,} | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35}
      | eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*
      | (?<=[Bb]earer\ )(?=[\w.~+/-]{0,80}\d)[\w.~+/-]{19,}[\w=]=?
    )
    | -----BEGIN\ [A-Z ]{0,20}PRIVATE\ KEY-----[A-Za-z0-9+/=\s\\]*(?:-----END\ [A-Z ]{1,40}-----)?
    """,
    re.VERBOSE | re.ASCII,
)
REDACTED = re.compile(r"\[secret [A-Za-z_][\w ]{0,100}\]")
MANY_DIGITS = re.compile(r"\d(?:\D{0,5}\d){6}")
ESCAPED_SPACE = re.compile(r"\\[nrt]")  # as in an answer that is JSON
# Each pattern needs one of these, and most text has none.
WORTH_A_LOOK = re.compile(r"[@_]|\d\D{0,2}\d\D{0,2}\d\D{0,2}\d|\[secret |-----|[\w.~+/-]{19}")
NUMBERS = ("card", "iban", "turkish id", "phone")
IBAN_LENGTHS = {
    country: length
    for length, countries in {
        15: "NO",
        16: "BE",
        18: "DK FI FO GL NL",
        19: "MK SI",
        20: "AT BA EE KZ LT LU XK",
        21: "CH HR LI LV",
        22: "BG BH CR DE GB GE IE ME RS VA",
        23: "AE GI IL IQ",
        24: "AD CZ ES MD PK RO SA SE SK TN VG",
        25: "PT",
        26: "IS TR",
        27: "FR GR IT MC MR SM",
        28: "AL AZ BY CY DO GT HU LB PL SV",
        29: "BR EG PS QA UA",
        30: "JO KW MU",
        31: "MT SC",
    }.items()
    for country in countries.split()
}

Span = tuple[int, int]


@dataclass(slots=True, frozen=True)
class Finding:
    kind: str
    """`card`, `iban`, `turkish id`, `email`, `phone`, `key`, or `secret` for a redacted one."""
    start: int
    end: int
    text: str

    @property
    def mask(self) -> str:
        return self.text if self.kind == "secret" else f"[{self.kind}]"


def find_pii(text: str) -> list[Finding]:
    """In order, and without overlaps."""
    if not WORTH_A_LOOK.search(text):
        return []
    plain = ESCAPED_SPACE.sub("  ", text)
    finders = {"secret": _matches(REDACTED), "key": _keys}
    if "@" in plain:
        finders["email"] = _emails
    if MANY_DIGITS.search(plain):
        finders |= {"iban": _ibans, "card": _cards, "turkish id": _turkish_ids, "phone": _phones}
    spans = [(*span, kind) for kind, finder in finders.items() for span in finder(plain)]
    found: list[Finding] = []
    for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not found or start >= found[-1].end:
            found.append(Finding(kind, start, end, text[start:end]))
    return found


def mask_pii(text: str, keep: Collection[str] = ()) -> str:
    """The text with `[card]`, `[email]` and so on in place of each finding."""
    parts, at = [], 0
    for finding in find_pii(text):
        if finding.text not in keep:
            parts += [text[at : finding.start], finding.mask]
            at = finding.end
    return "".join([*parts, text[at:]])


def mask_quotes(remark: str, findings: Collection[Finding]) -> str:
    """A remark on an answer may quote a number in pieces, which no pattern would know."""
    masks: dict[str, str] = {}
    for finding in findings:
        if finding.kind in NUMBERS:
            digits = digits_of(finding.text)
            pieces = [*re.findall(r"\d\d+", finding.text), digits, digits[-4:], digits[-10:]]
            masks |= dict.fromkeys(pieces, finding.mask)
    return re.sub(r"\d+", lambda run: masks.get(run[0], run[0]), remark) if masks else remark


def is_among(text: str) -> Callable[[Finding], bool]:
    """A test of whether `text` holds a finding's value, however either is spaced or cased."""
    whole = {finding.text.lower() for finding in find_pii(text) if finding.kind != "secret"}
    squeezed = re.sub(rf"{GAP}|[()]", "", text).lower()

    def holds(finding: Finding) -> bool:
        if finding.kind not in NUMBERS:
            return finding.text.lower() in whole
        value = re.sub(r"\W", "", finding.text).lower()
        # A phone number is the same with and without its country code or leading zero.
        return (value[-9:] if finding.kind == "phone" else value) in squeezed

    return holds


def digits_of(text: str) -> str:
    return "".join(str(int(char)) for char in text if char.isdecimal())


def _matches(pattern: re.Pattern[str]) -> Callable[[str], Iterator[Span]]:
    return lambda text: (found.span() for found in pattern.finditer(text))


def _follows(label: re.Pattern[str], text: str, at: int, within: int = LONGEST_LABEL) -> bool:
    return bool(label.search(text, max(at - within, 0), at))


def _keys(text: str) -> Iterator[Span]:
    yield from _matches(KEY)(text)
    if "://" in text:
        logins = URL_PASSWORD.finditer(text)
        yield from (login.span() for login in logins if not PLACEHOLDER.fullmatch(login[1]))


def _emails(text: str) -> Iterator[Span]:
    for found in EMAIL.finditer(text):
        login = found[0].startswith("git@") or AFTER_A_LOGIN.match(text, found.end())
        if not login and not _follows(BEFORE_A_LOGIN, text, found.start(), 204):
            yield found.span()


def _phones(text: str) -> Iterator[Span]:
    yield from (found.span(1) for found in NAMED_PHONE.finditer(text))
    for found in PHONE.finditer(text):
        labelled = found[0][0].isdigit() and _follows(OTHER_NUMBER, text, found.start())
        if labelled or SIGNED_AMOUNT.fullmatch(found[0]):
            continue
        if 9 <= len(digits_of(found[0])) <= 15:
            yield found.span()


def _cards(text: str) -> Iterator[Span]:
    for found in CARD.finditer(text):
        if _follows(DEVICE_NUMBER, text, found.start()):
            continue
        # The last group may be the security code or the expiry date.
        for group in reversed(list(re.finditer(r"\d+", found[1]))):
            if _is_card(digits_of(found[1][: group.end()])):
                yield found.start(), found.start() + group.end()
                break


def _is_card(digits: str) -> bool:
    """A network's prefix and length, and Luhn's sum, which alone passes one number in ten."""
    issued = (
        r"3[47]\d{13}|3[0689]\d{12}|3[05689]\d{14,17}|4\d{12}|(4|5|6|2[2-7])\d{15,18}"
        r"|2[2-7]\d{14}|9792\d{12}"
    )
    if len(digits) == 13 and (sum(map(int, digits)) + 2 * sum(map(int, digits[1::2]))) % 10 == 0:
        return False  # a product's bar code
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return bool(re.fullmatch(issued, digits)) and (
        (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0
    )


def _ibans(text: str) -> Iterator[Span]:
    for found in IBAN.finditer(text):
        length = IBAN_LENGTHS.get(found[1][:2].upper(), 0)
        places = [at for at in range(*found.span(1)) if text[at].isalnum()][:length]
        if length and len(places) == length:
            values = [str(int(text[at], 36)) for at in places[4:] + places[:4]]
            if int("".join(values)) % 97 == 1:
                yield found.start(), places[-1] + 1


def _turkish_ids(text: str) -> Iterator[Span]:
    for found in TURKISH_ID.finditer(text):
        digits = [int(digit) for digit in digits_of(found[0])]
        tenth = (7 * sum(digits[0:9:2]) - sum(digits[1:8:2])) % 10
        if digits[0] and digits[9:] == [tenth, sum(digits[:10]) % 10]:
            yield found.span()
