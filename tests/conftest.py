import pytest


@pytest.fixture(scope="session", autouse=True)
def _session_home(tmp_path_factory):
    """Fixtures that outlive a test must not touch the user's folders either."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARITHTUI_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty folder for settings, history, probe sets and stores."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("ARITHTUI_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def explorer():
    """The real default model with the sample probes. Leave it as you found it."""
    from arithtui import Explorer

    return Explorer(device="cpu")
