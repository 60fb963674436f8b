"""The plugin through which pytest reports."""

import os

import pytest
from tickmark_hits import ANY_TEST, enter
from tickmark_report import LEFT_OUT, PATH, is_wanted, report, report_end, report_start

NO_TESTS = 5


def pytest_configure(config):
    # Runs that a test starts are no part of the suite, and xdist's workers report through their parent.
    plugins = os.environ.get("PYTEST_PLUGINS", "").split(",")
    os.environ["PYTEST_PLUGINS"] = ",".join(name for name in plugins if name != __name__)
    if not os.environ.get("TICKMARK_INSIDE"):
        os.environ["TICKMARK_INSIDE"] = "1"
        config.option.maxfail = 0
        # xdist's workers read the command line again.
        given = getattr(config, "invocation_params", None)
        if given and config.pluginmanager.hasplugin("xdist") and "--" not in given.args:
            object.__setattr__(given, "args", (*given.args, "--maxfail=0", *("--ignore=" + path for path in LEFT_OUT)))
        config.option.ignore = [*(config.option.ignore or []), *LEFT_OUT]
        open(PATH + ".results", "a").close()
        config.pluginmanager.register(Reporter(str(config.rootdir)))


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef):
    """A fixture that outlives one test runs code for others too."""
    if fixturedef.scope == "function":
        yield
        return
    earlier = enter(ANY_TEST)
    yield
    enter(earlier)


class Reporter:
    def __init__(self, root):
        self.root, self.phases, self.running, self.left = root, [], 0, 0

    def place_of(self, nodeid):
        file, _, name = nodeid.partition("::")
        return os.path.join(self.root, file), name

    def pytest_collectstart(self, collector):
        if collector.nodeid.endswith(".py"):
            report_start(*self.place_of(collector.nodeid))

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if is_wanted(*self.place_of(item.nodeid))]

    def pytest_sessionfinish(self, session):
        # The tests of a narrowed run may all lie in another part of the suite.
        if session.exitstatus == NO_TESTS and os.environ.get("TICKMARK_ONLY"):
            session.exitstatus = 0

    def pytest_collection_finish(self, session):
        self.left = 0 if session.config.option.collectonly else len(session.items)
        report_end()

    def pytest_runtest_logstart(self, nodeid):
        report_start(*self.place_of(nodeid), is_alone=self.running == 0)
        self.running += 1

    def pytest_runtest_logfinish(self):
        self.running, self.left = self.running - 1, self.left - 1
        if self.running <= 0 and self.left <= 0:
            report_end()

    def pytest_collectreport(self, report):
        if report.failed:
            self.write(report.nodeid.split("::")[0], "fail", report.longreprtext)

    def pytest_runtest_logreport(self, report):
        self.phases.append(report)
        if report.when != "teardown" and report.when != "???":  # The second is xdist's word for a crash.
            return
        own = [each for each in self.phases if each.nodeid == report.nodeid]
        self.phases = [each for each in self.phases if each.nodeid != report.nodeid]
        failures = [each.longreprtext for each in own if each.failed]
        passed = any(each.when == "call" and each.passed for each in own)
        status = "fail" if failures else "pass" if passed else "skip"
        file, index, _ = report.location
        # A test that a class inherits is written in another file.
        is_here = index is not None and file.replace(os.sep, "/") == report.nodeid.partition("::")[0]
        seconds = sum(each.duration for each in own)
        self.write(report.nodeid, status, "\n".join(failures), line=index + 1 if is_here else None, seconds=seconds)

    def write(self, nodeid, status, output, **details):
        report(*self.place_of(nodeid), status, output, **details)
