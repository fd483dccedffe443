"""Marks for the tests that web/test/pytest.js cannot run."""

import pytest

from cubelet_core.browser import IN_BROWSER

needs_processes = pytest.mark.skipif(IN_BROWSER, reason="Pyodide starts no processes")
needs_threads = pytest.mark.skipif(IN_BROWSER, reason="Pyodide starts no threads")
