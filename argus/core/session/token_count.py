"""From a prompt's estimated size to its real tokens, by what the server counted in the last request."""

import math

from argus.core.model_names import usual_token_ratio
from argus.core.models import ModelSettings
from argus.core.values import Value

BYTES_PER_TOKEN = 4
"""What an estimate assumes."""
_LEAST_RATIO_AFTER_SHORTENING = 2
_MARGIN = 1.25


class TokenCount(Value):
    model: str
    """As in `ModelSettings.label`."""
    estimated: int
    reported: int
    is_prefix: bool = True
    """The transcript has only grown since."""


def token_ratio(model: ModelSettings, count: TokenCount | None) -> float:
    """Real tokens for each estimated one. Never under 1, since some servers leave cached tokens out of the count."""
    if count is None or count.model != model.label:
        return usual_token_ratio(model.name)
    return min(max(count.reported / count.estimated, 1), BYTES_PER_TOKEN)


def most_tokens(model: ModelSettings, count: TokenCount | None, estimated: int) -> int:
    """What to reserve for a prompt: the part that was counted, and a token for each byte that is new."""
    if count is None or count.model != model.label:
        return estimated * BYTES_PER_TOKEN
    if count.is_prefix:
        return max(estimated, count.reported + max(0, estimated - count.estimated) * BYTES_PER_TOKEN)
    return math.ceil(estimated * max(token_ratio(model, count) * _MARGIN, _LEAST_RATIO_AFTER_SHORTENING))
