"""The words that keep a clause from being a plain statement. The text is as in `wording.py`."""

from kbgen.checks.prose.lazy_regex import regex
from kbgen.checks.prose.wording import NAME, NO_LONGER_THERE

_DENIES = (
    rf"(?!{NO_LONGER_THERE})no|not|never|none|nobody|nothing|neither|nor|without|lack\w*|miss\w+|"
    r"absent|unknown|unavailable|un(?:supported|recogni\w+|defined)|ignored|rejected|fails?|"
    r"errors?|raises|throws|cannot|instead|rather|unlike|except|omit\w*|exclud\w+|left out|"
    r"held back|kept|strip\w*|pulled|cut(?! in\b)"
)
_SUPPOSES = (
    r"would|could|might|(?<!\bin )(?<!\bof )(?<!\d )may(?! \d)|should|must|"
    r"will(?! (?:find|see|get) )|if|unless|whether|"
    r"suppos\w+|assum\w+|imagin\w+|perhaps|maybe|possibly|probably|likely|unlikely|presumably|"
    r"apparently|seem\w*|hop(?:e[sd]?|ing|efully)|(?<!as )expect\w*|plan\w*|propos\w+|meant|"
    r"intend\w*|tried|tries|attempt\w*|almost|nearly|draft|unmerged|abandoned|cancell?ed|"
    r"postponed|deferred"
)
_REPORTS = (
    r"claim\w*|(?:says?|said)(?! goodbye)|report\w*|alleg\w+|according|rumou?r\w*|wrong\w*|"
    r"mistak\w+|incorrect\w*|false\w*|thought|believ\w+|description"
)
_OF_ANOTHER_TIME = (
    r"revert\w*|backport\w*|successor|predecessor|equivalent|future|former\w*|previous\w*|until|"
    rf"before|prior|today|called(?! {NAME})|known as|originally|initially|next"
)

HEDGE = regex(rf"\b(?:{_SUPPOSES}|{_REPORTS})\b|\?")
"""These cast doubt on a clause even from between commas, as in "1.2, if it ships, adds `x`"."""
UNCLEAR = regex(rf"\b(?:{_DENIES}|{_SUPPOSES}|{_REPORTS}|{_OF_ANOTHER_TIME})\b|n't\b|\?")
