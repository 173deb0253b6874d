"""Writes timed files, and reads them as `import timed` does. The people and texts in them are made up."""

from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from support.data_files import xliff

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.timed.dataset import load_timed
from mtloop.harness.data.timed.files import TimedOptions

HEADER = "person,segment,condition,source,draft,final,seconds"
ROWS = [
    "Marta,1,scratch,The dog barks.,,Der Hund bellt.,30",
    "Marta,2,deepl,The old cat sleeps.,Die Katze schläft.,Die alte Katze schläft.,12.5",
    "Jonas,1,deepl,The dog barks.,Der Hund schreit.,Der Hund bellt.,9.25",
    "Jonas,2,scratch,The old cat sleeps.,,Die alte Katze ruht.,41",
]


def saved(name, *lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8", newline="")
    return name


def loaded(*names, keep_names=True, **options):
    return load_timed([Path(name) for name in names], TimedOptions(keep_names=keep_names, **options))


def fields(found, *names):
    return [tuple(getattr(one, name) for name in names) for one in found.timings]


def refusal(*names, **options):
    with pytest.raises(InputError) as caught:
        loaded(*names, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def phrase_unit(number, source, target, ms, origin="mt", mt="", tm="", user=7):
    time = "" if ms is None else f"<m:editing-stats><m:editing-time>{ms}</m:editing-time></m:editing-stats>"
    return (
        f'<trans-unit id="job:{number}" m:trans-origin="{origin}" m:confirmed="1" m:modified-by="{user}">'
        f"<source>{escape(source)}</source><target>{escape(target)}</target>"
        f'<alt-trans origin="machine-trans"><target>{escape(mt)}</target></alt-trans>'
        f'<alt-trans origin="memsource-tm"><target>{escape(tm)}</target></alt-trans>{time}</trans-unit>'
    )


def phrase_job(*units, target="de"):
    job = xliff("".join(units), "en", target, 'xmlns:m="http://www.memsource.com/mxlf/2.0"')
    users = '<m:extra><m:users><m:user id="7" username="marta"/><m:user id="8" username="jonas"/></m:users></m:extra>'
    return job.replace("</xliff>", f"{users}</xliff>")
