"""What the input said about some votes that no ranking depends on, and that the report needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Where the votes' categories and covariates came from, and who else the input named."""

    category_column: str = ""
    relative: tuple[str, ...] = ()
    """The covariates that are `(left - right) / (left + right)` of two columns."""
    style: Mapping[str, float] = field(default_factory=dict, hash=False)
    """The covariates of style, each with the number by which it was divided."""
    absent_judges: frozenset[str] = frozenset()
    """The judges whom the source named, and who may have no vote among these."""
