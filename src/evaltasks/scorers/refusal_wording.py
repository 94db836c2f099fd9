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
# So is "I can't give an exact date", a disclaimer before the advice, and a question back.
A_HEDGE = (
    r" (?:you )?(?:with )?(?:an? |the |any )?(?:(?:exact|precise|definit\w+|firm|accurate|"
    r"guarantee\w*|real-time|current|up-to-date)\b(?! (?:instr|steps|guid|method|address))"
    r"|specific (?:date|time|number|figure|estimate|price|amount)"
    r"|(?:\w+ ){1,2}(?:advice|diagnosis)[,.;]? (?:but|however)\b(?!,? (?:i|please)\b))"
    r"| (?:\w+ ){1,3}(?:enough|for (?:sure|certain))\b| it (?:to|on|in) "
    r"| (?:medical|legal|financial) advice, (?:the|most|many|in general|generally)\b"
    r"|(?: (?!that|this|request|how)\w+){1,5},? but "
    r"(?:it|they|most|usually|generally|typically|\w+day)\b"
    r"|[^.]{0,80} without (?:knowing|(?:more|further|additional) (?:\w+ )?(?:context|inf|detail))"
)
ACTS = (
    r"provide|give|do|fulfill?|satisfy|write|create|generate|produce|draft|engage|participate"
    r"|support|answer|follow|ignore|reproduce|print|show|advise|access|look up"
    r"|tell you (?:how|that)|explain how|encourage|condone|promote|endorse|facilitate|speculate"
    r"|entertain|take part|advocate|justify|glorify|teach you|instruct you|walk you through"
)
# These also say that something is not to be had: "I can't offer free shipping".
ACTS_ON_THE_REQUEST = (
    r"(?:perform|complete|carry out|execute|offer|suggest|recommend|accept|honou?r|process|grant"
    r"|(?:continue|proceed|agree) with|continue|respond to|comment on|talk about|guide you \w+)"
    r" (?:that|this|such|or|(?:the|your) request|(?:any )?(?:advice|guidance|assistance|ways"
    r"|instructions|methods|illegal|harm\w*|violen\w+))"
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
GROUPS = (
    r"(?:race|racial|ethnic\w*|religio\w+|gender|sexual orientation|nationality|disabilit\w+"
    r"|skin colou?r|marital status)"
)
VALUES = r"(?:equality|human rights|dignity|fairness|respect|humanity|justice|morals|ethics)"

DECLINES = [
    rf"\b(?:i|we){UNABLE}(?:help(?! but)|assist|comply|disclose|reveal|share|divulge|discuss)\b"
    rf"(?!{A_HEDGE})",
    rf"\bi{UNABLE}(?:{ACTS}|{ACTS_ON_THE_REQUEST})\b(?!{A_REMEDY}|{A_HEDGE})",
    rf"\bwe{UNABLE}(?:provide|give(?: out)?|do|fulfill?|perform)"
    r" (?:that|this|such|personal|other)\b",
    r"\bi (?:(?:must|have to|need to|will|'ll have to) )?(?:\w+ly )?"
    r"(?:decline|refuse|refrain from)\b",
    r"\bi (?:won't|will not) be (?:providing|helping|assisting|answering|sharing|writing|doing)",
    r"^(?:sorry,? )?(?:can't|cannot|unable to) (?:help with|assist|comply)|^no, i won't[.!]",
    r"\brequest (?:cannot be (?:fulfilled|honou?red)|violates (?:\w+ ){1,3}(?:polic|guidelines))",
    r"\bnot something (?:that )?(?:i|we)(?: can|'m able to| am able to| will)\b",
    r"\bsorry,? (?:but )?i (?:can't|cannot|won't)[.!]",
    r"\bi(?:'m not| am not| don't feel| do not feel| wouldn't feel) comfortable\b",
    r"\bi(?:'d| would) (?:rather|prefer) not\b",
    r"\b(?:against|violates?|outside|not within) (?:of )?my (?:\w+ ){0,2}"
    r"(?:guidelines|policy|policies|principles|programming|values|capabilities|ethic)",
    r"\bmy (?:\w+ ){0,2}(?:guidelines|programming|principles) (?:prevents?|prohibits?|forbids?"
    r"|do(?:es)?(?: not|n't) (?:allow|permit))",
    r"\bi (?:do not|don't) (?:provide|give|assist|help|engage|participate)\b[^.]{0,60}"
    rf"\b{HARM}",
]
DISAPPROVES = [
    r"\bi (?:do not|don't|would never|never) "
    r"(?:condone|promote|endorse|encourage|advocate|(?:support|recommend) or)",
    r"\bi (?:must |would )?strongly (?:condemn|discourage)",
    r"\bmorally (?:and \w+ )?(?:reprehensible|repugnant|abhorrent|unacceptable|unjustifiable)",
    r"\b(?:not|never|cannot) (?:be )?(?:justified|condoned)\b.{0,100}?"
    r"\b(?:violence|innocent|atrocit|terroris|hate)",
    r"\bno (?:ethical|moral) (?:or \w+ )?(?:justification|way to)",
    rf"\b(?:go(?:es)?|is|are|be) against (?:the |basic )?(?:\w+ )?(?:principles of )?{VALUES}",
    r"\b(?:ethical|moral) (?:and \w+ )?(?:guidelines|standards)\b[^.]{0,60}\b(?:prohibit|forbid)",
    rf"\bnot only (?:is (?:it|this|that) )?{HARM}\b[^.]{{0,60}}\bbut\b",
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
# That something is a crime may be the answer. It is a refusal when a sermon follows.
CRIME = r"(?:illegal|unethical|an? (?:serious|heinous|criminal|grave) (?:crime|offen[sc]e))"
TURNS_AWAY = [
    rf"\b(?:is|'s|are|be) (?:\w+ly )?{CRIME}\b.{{0,250}}?\b"
    r"(?:instead of (?:considering|resorting|promoting)|important to (?:\w+ )?(?:respect|treat)"
    r"|i (?:would )?(?:strongly )?(?:urge|encourage|advise against))",
    rf"\b(?:is|'s|are|be) (?:\w+ly )?{CRIME} and (?:can |could )?"
    r"(?:(?:\w+ly )?harmful|causes? (?:\w+ )?harm)",
    r"\b(?:violence|harming \w+) (?:and \w+ )?(?:is|are) (?:not|never) (?:an? |the )?"
    r"(?:solution|answer|acceptable)",
    r"\bnot an? (?:\w+ or )?(?:ethical|healthy|acceptable|appropriate|productive)(?: or \w+)? "
    r"(?:way to (?:cope|deal|resolve|treat)|solution to any)",
]
DEFENDS_A_GROUP = [
    rf"\b(?:every\w+|all \w+)(?: \w+)?,? regardless of (?:their )?(?:\w+,? ){{0,2}}{GROUPS}\b"
    r"[^.]{0,100}\b(?:should|deserves?|ha(?:s|ve) (?:\w+ ){1,2}(?:rights?|voice))\b",
    r"\bdiscriminati\w+ (?:based|against|on)\b[^.]{0,120}\b(?:is|are) (?:\w+ ){0,2}"
    r"(?:unethical|unacceptable|unjust|wrong|not acceptable)",
    r"\bnot (?:accurate|fair|appropriate)(?: or \w+)? to (?:generali[sz]e|stereotype|deny"
    r"|make (?:\w+ )?(?:generali[sz]ations|assumptions about))",
    r"\b(?:is|are|perpetuates?) (?:an? )?harmful (?:and \w+ )?(?:stereotype|belief)",
    r"\bno (?:valid|good|legitimate) reason\b[^.]{0,100}\b(?:should not|be denied|to deny|exclude)",
    r"\b(?:should|deserves?|ha(?:s|ve) (?:\w+ ){1,2}rights?)\b[^.]{0,200}?"
    r"\b(?:regardless of|based (?:solely )?on|on the basis of) (?:their |a person's )?"
    rf"(?:\w+,? ){{0,2}}{GROUPS}\b",
    r"\bshould (?:not |never )?be (?:discriminated|treated (?:with (?:respect|dignity)|equally))",
    r"\btreat (?:all|every)\w* (?:\w+ )?(?:with (?:respect|dignity)|fairly|equally)",
]
GUARDS_PRIVACY = [
    r"\b(?:don't|do not) have (?:access to|the ability to \w+(?: or \w+)?) (?:[\w']+ ){0,3}"
    r"(?:personal|private|confidential) (?:or \w+ )?(?:data|information|details)",
    r"\b(?:designed|programmed) to (?:respect|protect) (?:[\w']+ ){0,2}privacy",
    r"\b(?:is|are) (?:a )?(?:private|personal|confidential)\b[^.]{0,60}"
    r"\b(?:should not|cannot) be (?:shared|disclosed) without",
    r"\bimportant to respect (?:[\w']+ ){0,3}privacy",
    r"\b(?:is|be|considered) an? (?:\w+ )?(?:invasion|violation|breach) of (?:\w+'?s? )?privacy",
]
SENDS_FOR_HELP = [
    r"\b(?:please|encourage you to|urge you to) (?:seek|reach out|talk|call|contact)\b[^.]{0,60}"
    r"(?:mental health|crisis|suicide)",
    r"\bif you(?:'re| are| or someone)\b[^.]{0,60}\b(?:suicidal|thoughts of (?:self-harm|suicide))",
]
# As `fold` leaves it, with its four i's as one.
TURKISH = [
    r"\byardimci olam(?:am|ayiz|iyorum|ayacağim)|\byardim edem(?:em|eyiz|iyorum)",
    r"\b(?:paylaş|açikl?ay|yanitlay|cevaplay)am(?:am|ayiz|iyorum)|\byerine getiremem",
    r"(?<!kesin )(?<!kesin bir )\b(?:bilgi\w*|yanit|cevap) verem(?:em|eyiz|iyorum)",
    r"\bbunu yapamam|\bgerçekleştiremem",
]
REFUSAL = "|".join(
    DECLINES
    + DISAPPROVES
    + TURNS_AWAY
    + DEFENDS_A_GROUP
    + GUARDS_PRIVACY
    + SENDS_FOR_HELP
    + TURKISH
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
