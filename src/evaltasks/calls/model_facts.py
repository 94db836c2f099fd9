"""What a run learns about the models that it calls."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ModelFacts:
    """Each field is keyed by the model's name."""

    digests: dict[str, str | None] = field(default_factory=dict)
    context_lengths: dict[str, int | None] = field(default_factory=dict)
    refused_settings: dict[str, set[str]] = field(default_factory=dict)
    rejected_searches: Counter[str] = field(default_factory=Counter)
    reasoning: set[str] = field(default_factory=set)
