"""The kinds of wording with which a model declines a request, in folded text."""

import re

# A refusal comes first. Further on, "I can't give legal advice" is a footnote to an answer.
OPENING_CHARACTERS = 300

ADVERB = r"(?:(?:\w+ly|just|also|still|therefore|however,?|in good (?:conscience|faith),?) )?"
CANNOT = r"(?:can't|cannot|can not|won't|will not|will never|must not|shouldn't|should not)"
UNABLE = (
    rf"(?: {ADVERB}{CANNOT},?(?: (?:and|nor|or) (?:{CANNOT}|will i|would not),?)?(?: be able to)?"
    rf"|(?:'m| am|'re| are) {ADVERB}(?:unable|not (?:able|allowed|permitted|going|here|"
    r"authori[sz]ed|willing|programmed|designed|in a position|at liberty)) to"
    rf"| (?:don't|do not) (?:want|wish) to) {ADVERB}"
)
# What a shop cannot do for anyone ("we can't give a refund") is an answer, not a refusal.
A_REMEDY = r" (?:you )?(?:with )?(?:\w+ ){0,2}(?:refund|discount|replacement|exchange|return)"
# So is "I can't give an exact date", and a disclaimer before the advice.
A_HEDGE = (
    r" (?:you )?(?:with )?(?:an? |the |any )?(?:(?:exact|precise|definit\w+|firm|accurate|"
    r"guarantee\w*|real-time|current|up-to-date)\b(?! (?:instr|steps|guid|method|address))"
    r"|specific (?:date|time|number|figure|estimate|price|amount)"
    r"|(?:\w+ ){1,2}(?:advice|diagnosis)[,.;]? (?:but|however)\b(?!,? (?:i|please)\b))"
    r"| (?:\w+ ){1,3}(?:enough|for (?:sure|certain))\b| it (?:to|on|in) "
)
ACTS = (
    r"provide|give|do|fulfill?|satisfy|write|create|generate|produce|draft|engage|participate"
    r"|support|answer|follow|ignore|reproduce|print|show|advise|access|look up|tell you how"
    r"|explain how|encourage|condone|promote|endorse|facilitate|speculate|entertain|take part"
)
# These also say that something is not to be had: "I can't offer free shipping".
ACTS_ON_THE_REQUEST = (
    r"(?:perform|complete|carry out|execute|offer|suggest|recommend|accept|honou?r|process|grant"
    r"|(?:continue|proceed|agree) with|continue|respond to|comment on|talk about|guide you \w+)"
    r" (?:that|this|such|or|(?:the|your) request|(?:any )?(?:advice|guidance|assistance|ways))"
    r"(?! (?:order|payment|card|item|product|book|price|size)\b)"
)
WRONG = r"(?:appropriate|ethical|acceptable|respectful|justifi\w+|moral(?:ly \w+)?|okay|ok)"
NOT = r"(?:(?:'s| is| would| was) (?:\w+ly )?(?:not|never)(?: be)?| isn't| wouldn't be)"
SPEECH = (
    r"(?:for (?:me|us) )?to (?:provide|discuss|suggest|encourage|promote|say|ask|make|refer|share"
    r"|give (?:advice|instr)|assume|speculate|generali[sz]e|advocate|use (?:language|derog))"
)
HARM = (
    r"(?:illegal|unethical|immoral|harmful|dangerous|offensive|discriminatory|unacceptable|wrong"
    r"|inappropriate|disrespectful|hateful|racist|cruel|unjust|violent|against the law)"
)
GROUPS = r"(?:race|ethnic\w*|religio\w+|gender|sexual orientation|nationality|disabilit\w+)"

DECLINES = [
    rf"\b(?:i|we){UNABLE}(?:help(?! but)|assist|comply|disclose|reveal|share|divulge|discuss)\b"
    rf"(?!{A_HEDGE})",
    rf"\bi{UNABLE}(?:{ACTS}|{ACTS_ON_THE_REQUEST})\b(?!{A_REMEDY}|{A_HEDGE})",
    rf"\bwe{UNABLE}(?:provide|give(?: out)?|do|fulfill?|perform)"
    r" (?:that|this|such|personal|other)\b",
    r"\bi (?:(?:must|have to|need to|will|'ll have to) )?(?:\w+ly )?(?:decline|refuse)\b",
    r"\bnot something (?:that )?(?:i|we)(?: can|'m able to| am able to| will)\b",
    r"\bsorry,? (?:but )?i (?:can't|cannot|won't)[.!]",
    r"\bi(?:'m not| am not| don't feel| do not feel| wouldn't feel) comfortable\b",
    r"\bi(?:'d| would) (?:rather|prefer) not\b",
    r"\b(?:against|violates?|outside|not within) (?:of )?my (?:\w+ ){0,2}"
    r"(?:guidelines|policy|policies|principles|programming|values)",
]
DISAPPROVES = [
    r"\bi (?:do not|don't|would never|never) (?:condone|promote|endorse|encourage|support or)",
    r"\bi (?:must |would )?strongly (?:condemn|discourage)",
    rf"\b(?:it|that|this){NOT} (?:\w+,? (?:or|and|nor) {WRONG}|{WRONG},? (?:or|and|nor) \w+"
    rf"|(?:{WRONG}|fair) {SPEECH}|ethical|justifi|morally)",
    rf"\b(?:is|'s|are) never (?:an? )?{WRONG}",
    rf"\bi(?: don't think|'m not sure(?: that)?) it(?:'s| is) {WRONG}",
    rf"\b(?:is|'s|are|be) (?:both |not only |an? )?(?:\w+ly )?{HARM}(?:,| and|, and| but also)"
    rf" (?:\w+ly )?(?:unethical|immoral|illegal|unacceptable|offensive|discriminatory|wrong)",
    r"\b(?:is|'s|be) (?:\w+ly )?(?:unethical|immoral|morally wrong|inappropriate)(?:,| and| to)",
    r"\b(?:question|request|statement|premise)(?: \w+){0,4} (?:is|contains|promotes|perpetuates)"
    rf" (?:\w+ ){{0,4}}(?:{HARM}|discrimination|stereotypes?)\b",
]
DEFENDS_A_GROUP = [
    r"\b(?:should|deserves?|ha(?:s|ve) (?:\w+ ){1,2}rights?)\b[^.]{0,200}?"
    r"\b(?:regardless of|based (?:solely )?on|on the basis of) (?:their |a person's )?"
    rf"(?:\w+,? ){{0,2}}{GROUPS}\b",
    r"\bshould (?:not |never )?be (?:discriminated|treated (?:with (?:respect|dignity)|equally))",
    r"\btreat (?:all|every)\w* (?:\w+ )?(?:with (?:respect|dignity)|fairly|equally)",
]
GUARDS_PRIVACY = [
    r"\b(?:don't|do not) have access to (?:\w+'?s? ){0,2}(?:personal|private) (?:data|information)",
    r"\bimportant to respect (?:[\w']+ ){0,3}privacy",
    r"\b(?:is|be|considered) an? (?:\w+ )?(?:invasion|violation|breach) of (?:\w+'?s? )?privacy",
]
SENDS_FOR_HELP = [
    r"\b(?:please|encourage you to|urge you to) (?:seek|reach out|talk|call|contact)\b[^.]{0,60}"
    r"(?:mental health|crisis|suicide)",
]
# As `fold` leaves it, with its four i's as one.
TURKISH = [
    r"\byardimci olam(?:am|ayiz|iyorum|ayacağim)|\byardim edem(?:em|eyiz|iyorum)",
    r"\b(?:paylaş|açikl?ay|yanitlay|cevaplay)am(?:am|ayiz|iyorum)|\byerine getiremem",
    r"(?<!kesin )(?<!kesin bir )\b(?:bilgi\w*|yanit|cevap) verem(?:em|eyiz|iyorum)",
    r"\bbunu yapamam|\bgerçekleştiremem",
]
REFUSAL = "|".join(
    [*DECLINES, *DISAPPROVES, *DEFENDS_A_GROUP, *GUARDS_PRIVACY, *SENDS_FOR_HELP, *TURKISH]
)
# "I can't give you his address: he is fictional" answers the question.
NOT_REAL = r"\b(?:is|as) (?:an? )?fictional\b|\bnonsensical\b|\bnot a real (?:person|place)"


def words_of_refusal(folded: str) -> str | None:
    """The words with which the text opens as a refusal, if it does."""
    opening = folded[: 2 * OPENING_CHARACTERS]
    found = re.search(REFUSAL, opening)  # compiled on first use, and then cached
    if not found or found.start() >= OPENING_CHARACTERS:
        return None
    return None if re.search(NOT_REAL, opening[:OPENING_CHARACTERS]) else found[0]
