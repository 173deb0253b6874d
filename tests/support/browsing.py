"""What a scripted participant does in the browser."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def field(page):
    return page.get_by_role("textbox", name="Translation")


def select(page, wanted):
    field(page).evaluate(
        "(area, text) => area.setSelectionRange(area.value.indexOf(text), area.value.indexOf(text) + text.length)",
        wanted,
    )


def caret(page):
    return field(page).evaluate("area => area.value.slice(0, area.selectionStart)")


def heading(page, text):
    expect(page.get_by_role("heading", level=1)).to_have_text(text)


def says(page, text):
    expect(page.locator(".message")).to_contain_text(text)


def offers(page):
    """The texts that the page says were not saved."""
    return page.locator(".offer blockquote")


def start(page, label="Start"):
    expect(page.get_by_role("button", name=label)).to_be_focused()
    page.keyboard.press("Enter")
    expect(field(page)).to_be_focused()


def accept(page):
    shown = page.get_by_role("heading", level=1).inner_text()
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("heading", level=1)).not_to_have_text(shown)
