"""What the words in a path usually stand for: evidence that is weighed beside the layout."""

import re
from collections.abc import Iterable

PERSON = re.compile(
    r"(?i)(?:[sp]|sub(j|ject)?|person|participant|speaker|user|p?id|(fe)?male|m[ae]n)[\W_]*\d+"
)
"""`s3`, `subject02`, `female01`."""

GROUP = re.compile(
    r"(?i)(train(ing)?|test(ing)?|val(id|idation)?|dev|eval(uation)?|hold_?out|gallery|probes?|quer(y|ies)"
    r"|enrol+(ment|ed)?|reference|distractors?|mugshots?|surveillance|visible|thermal|infrared|nir|[hl]r"
    r"|rgb|depth|sketch|cctv|webcam|phone|dslr"
    r"|(high|low)_?res|day|night|indoors?|outdoors?|cam(era)?|session|sess|fold|split|part|batch|distance"
    r"|dist|pose|view|angle|light|illum|age)s?(\d[^\W_]*)?([\W_].*)?"
    r"|((fe)?males?|(wo)?men)([\W_]+\D*)?"
)
"""A split, role, camera, session or other group of pictures: `train`, `Gallery_Match`, `cam_1`, `female`."""

DATE = re.compile(r"(19|20)\d\d([-.]?(0\d|1[0-2])([-.]?[0-3]\d.*)?)?|[0-3]\d[-.]?[0-3]\d[-.]?(19|20)\d\d")

CONDITION = re.compile(
    r"(?i)(neutral|normal|smil\w+|happy|sad|angry|anger|surprised?|fear|disgust\w*|sleepy|wink|blink|talk\w*"
    r"|(no|sun)?glasses|scarf|mask\w*|\w*light|dark|front\w*|profile|left|right|up|down|open|closed|straight"
    r"|img|image|photo|pic|frame|face|shot|clip|video|take|dsc)[\W_]*\d*"
)
"""An expression or pose, or a word for any picture."""

NAME = re.compile(r"(?i)(?!(fe)?male$|(wo)?m[ae]n$)[^\W\d_]{3,}([-' ][^\W\d_]+)*")
"""What may be somebody's name."""


def mostly(kind: re.Pattern[str], words: Iterable[str]) -> bool:
    """Whether more than half of the different words are of this kind."""
    different = set(words)
    return 2 * sum(bool(kind.fullmatch(word)) for word in different) > len(different)


def is_circumstance(words: Iterable[str]) -> bool:
    """Whether these words tell how or when pictures were taken, and not of whom."""
    different = set(words)
    is_date = all(map(DATE.fullmatch, different)) and min(map(len, different)) > 4  # 2001 may be an id
    return is_date or mostly(GROUP, different) or mostly(CONDITION, different)
