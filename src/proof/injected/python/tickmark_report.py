"""Writes the reports of pytest and unittest, one JSON line a test."""

import atexit
import json
import os
import sys

from tickmark_hits import ANY_TEST, enter

PATH = os.environ["TICKMARK_REPORT"] + str(os.getpid())


def _selection():
    """The files that a narrowed run leaves out, and the names of its tests, or None for all in other files."""
    if not os.environ.get("TICKMARK_ONLY"):
        return set(), None
    with open(os.environ["TICKMARK_ONLY"], "rb") as file:
        selection = json.load(file)
    return set(selection["leftOut"]), set(selection["names"]) if "names" in selection else None


LEFT_OUT, _NAMES = _selection()


def is_wanted(file, name):
    return os.path.abspath(file) not in LEFT_OUT and (_NAMES is None or not name or name in _NAMES)


def _write(extension, mode, file, **result):
    with open(PATH + extension, mode) as out:
        out.write(json.dumps(dict(result, file=file and os.path.abspath(file))) + "\n")


def report(file, name, status, output, line=None, seconds=None):
    known = {key: value for key, value in dict(line=line, seconds=seconds).items() if value is not None}
    _write(".results", "a", file, name=name, status=status, output=output, **known)


def report_start(file, name, is_alone=True):
    """Notes the test that is under way, so that a hang or a crash can be blamed on it."""
    enter((os.path.abspath(file), name) if name and is_alone else ANY_TEST)
    _write(".running", "w" if is_alone else "a", file, name=name, status="fail", isUnfinished=True)


def report_end():
    enter(ANY_TEST)
    if os.path.exists(PATH + ".running"):
        os.remove(PATH + ".running")


@atexit.register
def check_assertions():
    """Code can silence tests by replacing the assertions. That is reported as one more test, which fails."""
    case = getattr(sys.modules.get("unittest.case"), "TestCase", None)
    for name in ("assertEqual", "assertTrue", "assertIs") if case else ():
        try:
            getattr(case(), name)(0, 1)
        except Exception:
            continue
        report("", name + " can fail", "fail", name + "(0, 1) does not raise. Something has replaced it.")
