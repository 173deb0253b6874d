import pytest


@pytest.fixture(scope="module")
def tab(browser):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        yield context.new_page()


@pytest.fixture
def page(request, study_server):
    """One tab serves a file's tests, as a new one costs a second. Each study's link has storage of its own.

    A test that changes the tab itself, such as its clock, gets a new one by the mark `own_tab`.
    """
    if request.node.get_closest_marker("own_tab"):
        yield request.getfixturevalue("page")
        return
    tab, errors = request.getfixturevalue("tab"), []
    tab.on("pageerror", note := lambda error: errors.append(error))
    yield tab
    tab.goto(study_server.address)
    tab.remove_listener("pageerror", note)
    assert not errors
