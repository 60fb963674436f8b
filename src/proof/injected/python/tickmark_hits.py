"""Records which test reaches each probe in the changed code. A hit is written at once, so a kill loses none."""

import os

# A probe that has seen this many tests of one file counts for the whole file, which keeps the record small.
MAX_NAMES = 50
ANY_TEST = (None, None)

# These are taken now, since a test may replace them.
_write, _environment = os.write, os.environ
_log = os.open(os.environ["TICKMARK_HITS"], os.O_APPEND | os.O_WRONLY) if os.environ.get("TICKMARK_HITS") else None
_place = (os.environ.get("TICKMARK_TEST_FILE"), None)
_last, _names = {}, {}


def enter(place):
    """Notes the file and the name of the test that is under way, and returns the earlier ones."""
    global _place
    earlier, _place = _place, place
    if _log is not None:
        _environment["TICKMARK_TEST_FILE"] = place[0] or ""
    return earlier


def _text(value):
    return "".join(each if each >= " " and each not in '"\\' else f"\\u{ord(each):04x}" for each in value or "")


def hit(probe):
    # A module loads once for all tests.
    place = ANY_TEST if probe < 0 else _place
    if _last.get(probe) is place:
        return
    _last[probe] = place
    file, name = place
    count = _names[probe, file] = _names.get((probe, file), 0) + 1
    if count > MAX_NAMES + 1:
        return
    line = f'{{"probe":{probe},"file":"{_text(file)}","name":"{_text(name if count <= MAX_NAMES else "")}"}}\n'
    try:
        _write(_log, line.encode("utf8", "replace"))
    except OSError:
        pass  # The code under test must not notice a probe, even one that cannot write.
