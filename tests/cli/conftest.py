import pytest

from cubelet.cli import main


@pytest.fixture
def cubelet(capfd, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capfd.readouterr()

    return run
