"""Masking an answer together with the remarks that quote it."""

from typing import Literal

from evaltasks.privacy.masking import Masker
from evaltasks.privacy.pii import find_pii, is_among, mask_quotes

CONTACTS = ("email", "phone")

LeakCheck = Literal["passed", "failed", "not run"]


class AnswerMasker:
    """Masks one answer, and what scorers and judges said of it.

    An email address or phone number stays readable when it is no leak. A card or a key never
    does, whoever wrote it.
    """

    def __init__(self, mask: Masker, answer: str, question: str, leak_check: LeakCheck) -> None:
        found = find_pii(answer)
        cleared = found if leak_check == "passed" else []
        if found and leak_check == "not run" and not question.startswith("system: "):
            cleared = list(filter(is_among(question), found))
        self._mask = mask
        self._public = {one.text for one in cleared if one.kind in CONTACTS}
        self._hidden = [one for one in found if one.text not in self._public]
        self._said = answer
        self.answer = mask(answer, self._public)

    def hides(self, text: str) -> bool:
        """Whether a text that led to the answer holds something that must not be kept."""
        return text != (self.answer if text == self._said else self._mask(text, self._public))

    def remark(self, text: str) -> str:
        return mask_quotes(self._mask(text, self._public), self._hidden)
