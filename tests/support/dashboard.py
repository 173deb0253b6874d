"""What a reader does on the dashboard's pages."""

PAGES = ("", "head-to-head", "effort", "post-editing", "latency", "dialogues", "studies")


def choose(page, label, option):
    page.get_by_role("combobox", name=label).fill(option)
    page.get_by_role("option", name=option).click()
    page.mouse.click(900, 75)  # closes a list that takes several choices


def table(page, title):
    rows = page.get_by_role("table", name=title).first.get_by_role("row").all_inner_texts()
    return [row.split("\t") for row in rows]
