"""Makes every result of unittest report, whichever runner has made it."""

import os
import re
import sys

from tickmark_report import PATH, is_wanted, report, report_end, report_start


def file_of(module):
    return getattr(sys.modules.get(module), "__file__", None) or module.replace(".", os.sep) + ".py"


def place_of(test):
    """The test's file and its name. A failure to load or to set up has no name."""
    kind = type(test).__name__
    if kind == "_ErrorHolder":
        owner = re.search(r"\((.*)\)", test.id()).group(1)
        return file_of(owner if owner in sys.modules else owner.rpartition(".")[0]), ""
    if kind == "_FailedTest":
        module = test._testMethodName
        paths = [os.path.join(folder, *module.split(".")) + ".py" for folder in sys.path]
        return next(filter(os.path.exists, paths), file_of(module)), ""
    if hasattr(test, "_dt_test"):
        return test._dt_test.filename or test.id(), test.id()
    module = type(test).__module__
    return file_of(module), test.id().replace(module + ".", "", 1)


def watch(TestResult):
    running = []

    def wrap(method, note):
        original = getattr(TestResult, method)

        def wrapper(self, *arguments):
            note(self, *arguments)
            return original(self, *arguments)

        setattr(TestResult, method, wrapper)

    def start_run(result):
        open(PATH + ".results", "a").close()
        if os.environ.get("TICKMARK_ONLY") and not running:
            case = sys.modules["unittest.case"].TestCase
            call = case.__call__

            def call_if_wanted(test, *arguments, **options):
                return call(test, *arguments, **options) if running or is_wanted(*place_of(test)) else None

            case.__call__ = call_if_wanted

    def start(result, test):
        os.environ["TICKMARK_INSIDE"] = "1"
        result.failfast = result.failfast and bool(running)
        if not running:
            report_start(*place_of(test))
        running.append({"status": "skip", "output": ""})

    def stop(result, test):
        outcome = running.pop() if running else None
        if outcome and not running:
            report(*place_of(test), **outcome)
            report_end()

    def succeed(result, test):
        if running:
            running[-1]["status"] = "pass"

    def fail(result, test, error=None):
        output = result._exc_info_to_string(error, test) if error else "Unexpected success"
        if running:
            running[-1].update(status="fail", output=running[-1]["output"] + output)
        else:
            report(*place_of(test), "fail", output)

    wrap("startTestRun", start_run)
    wrap("startTest", start)
    wrap("stopTest", stop)
    wrap("addSuccess", succeed)
    wrap("addSubTest", lambda result, test, subtest, error: error and fail(result, test, error))
    for method in ("addFailure", "addError", "addUnexpectedSuccess"):
        wrap(method, fail)
