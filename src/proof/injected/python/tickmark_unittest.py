"""Makes every result of unittest report, whichever runner has made it."""

import os
import re
import sys
import time

import tickmark_report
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


def line_of(test):
    method = getattr(type(test), getattr(test, "_testMethodName", ""), None)
    while hasattr(method, "__wrapped__"):
        method = method.__wrapped__
    code = getattr(method, "__code__", None)
    # An inherited or decorated method may lie in another file.
    return code.co_firstlineno if code and code.co_filename == file_of(type(test).__module__) else None


def is_worker(result):
    return type(result).__name__ == "RemoteTestResult"


def is_replayed(result):
    """Django's parallel runner repeats in the main process all that its workers have reported."""
    frame = sys._getframe() if "django.test.runner" in sys.modules and not is_worker(result) else None
    while frame:
        if frame.f_globals.get("__name__") == "django.test.runner" and "test_results" in frame.f_code.co_varnames:
            return True
        frame = frame.f_back
    return False


def watch(TestResult):
    # Tests often replace the module's clocks.
    running, clock = [], time.perf_counter

    def wrap(method, note):
        original = getattr(TestResult, method)

        def wrapper(self, *arguments):
            if is_replayed(self):
                self.failfast = False
            else:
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
        if is_worker(result):
            # A forked worker would share the files of its parent.
            tickmark_report.PATH = os.environ["TICKMARK_REPORT"] + str(os.getpid())
        if not running:
            report_start(*place_of(test))
        running.append({"status": "skip", "output": "", "started": clock()})

    def stop(result, test):
        outcome = running.pop() if running else None
        if outcome and not running:
            seconds = clock() - outcome.pop("started")
            report(*place_of(test), line=line_of(test), seconds=seconds, **outcome)
            report_end()

    def succeed(result, test):
        if running:
            running[-1]["status"] = "pass"

    def fail(result, test, error=None):
        describe = TestResult._exc_info_to_string if is_worker(result) else type(result)._exc_info_to_string
        output = describe(result, error, test) if error else "Unexpected success"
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
