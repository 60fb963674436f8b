"""Python loads this at every start, after it has read the paths of editable installs."""

import os
import sys
from importlib.machinery import PathFinder


def _in_copy(path):
    root, copy = os.environ["TICKMARK_ROOT"], os.environ["TICKMARK_COPY"]
    real = os.path.realpath(path) + os.sep
    if os.path.isabs(path) and real.startswith(root + os.sep) and not real.startswith(copy + os.sep):
        moved = os.path.normpath(copy + real[len(root) :])
        # What leads back to the user's folder is borrowed, such as a virtual environment.
        return moved if os.path.realpath(moved) == moved else path
    return path


class _RunnerFinder:
    """Importing a runner here would slow every start of Python, so this waits until the program does."""

    def find_spec(self, name, path=None, target=None):
        if name == "_pytest" and not os.environ.get("TICKMARK_INSIDE"):
            plugins = [os.environ.get("PYTEST_PLUGINS"), "tickmark_pytest"]
            os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, plugins))
        if name == "unittest.case" and not os.environ.get("TICKMARK_INSIDE"):
            import unittest.result

            import tickmark_unittest

            if not hasattr(unittest.result, "_watched"):
                unittest.result._watched = True
                tickmark_unittest.watch(unittest.result.TestResult)


class _SourceFinder:
    """Takes the project's packages from the copy where Python would take an installed snapshot of them."""

    def __init__(self, sources):
        self.sources = {os.path.splitext(os.path.basename(source))[0]: source for source in sources}
        self.installed = {}

    def find_spec(self, name, path=None, target=None):
        parent = name.rpartition(".")[0]
        if parent in self.installed:
            return self.find_inside(name, path, self.installed[parent])
        if path is not None or name not in self.sources:
            return None
        usual = PathFinder.find_spec(name)
        if not usual or "-packages" + os.sep not in (usual.origin or ""):
            return None
        self.installed[name] = usual.submodule_search_locations
        own = PathFinder.find_spec(name, [os.path.dirname(self.sources[name])])
        return own if own and own.origin else None

    def find_inside(self, name, path, installed):
        own, usual = PathFinder.find_spec(name, path), PathFinder.find_spec(name, installed or [])
        if usual:
            self.installed[name] = usual.submodule_search_locations
        # Only the installed package has what its build makes. Any other module that the copy lacks was deleted.
        is_built = usual and (name.endswith("version") or not (usual.origin or ".py").endswith(".py"))
        return own or (usual if is_built else None)


def _start():
    here = os.path.dirname(__file__)
    if "TICKMARK_REPORT" in os.environ:
        sys.path[:] = [path if path == here else _in_copy(path) for path in sys.path]
        for name, module in list(sys.modules.items()):
            if name.startswith("__editable__") and hasattr(module, "MAPPING"):
                module.MAPPING.update({key: _in_copy(path) for key, path in module.MAPPING.items()})
        sources = filter(None, os.environ.get("TICKMARK_PYTHON_SOURCES", "").split(os.pathsep))
        sys.meta_path[:0] = [_RunnerFinder(), _SourceFinder(sources)]
    if os.environ.get("TICKMARK_HITS"):
        from tickmark_hits import hit

        sys._tickmark = hit
    # The system or the project may have a file of this name too.
    hidden = PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != here])
    if hidden:
        from importlib.util import module_from_spec

        hidden.loader.exec_module(module_from_spec(hidden))


_start()
