"""A store that real runs have filled, and the dashboard on it."""

import contextlib
import random
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx
from support.shared_systems import FAST, shared_system
from support.studying import Script, ServerProcess, create

import mtloop
from mtloop.api import studies

MARKUP = "=<img src=x onerror=alert(1)> **bold** [link](http://127.0.0.1:1/) $x$ </script> :smile:"


def fill_store(folder):
    """Run 1 is constraints, 2 and 3 simulate, 4 replay, and 5 a study with scripted participants."""
    with contextlib.chdir(folder):
        studies.init(Path("."))
        sources, references = (
            Path(f"sample.{language}").read_text("utf-8").splitlines()[:6] for language in ("en", "de")
        )
        drafts = [text.replace(" die ", " der ").replace(" hat ", " ist ") for text in references]
        sources[1], references[1] = f"{MARKUP} {sources[1]}", f"{MARKUP} {references[1]}"
        for name, lines in (("a.en", sources), ("a.de", references), ("a.mt", drafts)):
            Path(name).write_text("\n".join(lines), "utf-8")
        both = ["transformer:beam=1,name=transformer", "bitiimt:beam=1,name=bitiimt"]
        shared_system("transformer", **FAST)  # so that no run reads its weights again
        mtloop.constraints(both, "a.en", "a.de", limit=3, **FAST)
        mtloop.simulate(both, "a.en", "a.de", rounds=2, **FAST)
        mtloop.simulate(["prefix:beam=1,name==**a_%&<b>"], "a.en", "a.de", rounds=2, **FAST)
        mtloop.replay(both, "a.en", "a.de", draft="a.mt", **FAST)
        design = (
            Path("study.toml").read_text("utf-8").replace("Translating short news and notices", "Scripted participants")
        )
        Path("study.toml").write_text(re.sub(r'(?m)^(system = "\w+)', r"\1:beam=1", design), "utf-8")
        paths = create(Path("study.toml"))
        with ServerProcess() as server:
            for number, path in enumerate(paths):
                take_part(Script(server.address + path), random.Random(number), is_distracted=number == 0)
    return Path(folder) / "mtloop.db"


def take_part(person, chance, is_distracted):
    answers = {"experience": "Never", "effort": chance.randint(1, 5), "comments": MARKUP}
    while person.to_editor(answers)["kind"] != "done":
        state = person.state
        text, pace = state["first"], chance.uniform(300, 500) * (2 if state["task"] == "scratch" else 1)
        person.log("start", 3)
        if state["task"] == "interactive" and state["position"] % 4 == 1:
            person.log("edit", at=len(text) - 1, remove=1, text="▢")
            request = person.log("refill")
            [splice] = person.post("refill", request=request).json()["splices"]
            person.log("fill", request=request, splices=[splice])
            filled = splice["text"]
            for hole in reversed(splice.get("holes", ())):
                filled = filled[: hole["at"]] + hole["shown"] + filled[hole["at"] :]
            text = text[: splice["at"]] + filled
            while "▢" in text:
                person.log("edit", at=text.index("▢"), remove=1, text="")
                text = text.replace("▢", "", 1)
        for key in " </script>":
            person.log("key", pace, key=key)
            person.log("edit", 0, at=len(text), remove=0, text=key)
            text += key
        person.finish("accept", 600_000 if is_distracted and state["position"] == 7 else pace, text=text)


@contextlib.contextmanager
def dashboard(*options):
    """Gives its address and its process."""
    command = [sys.executable, "-m", "mtloop", "dashboard", "--port=0", *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
        try:
            address = re.search(r"http://127.0.0.1:\d+", process.stderr.readline())[0]
            while process.poll() is None:
                with contextlib.suppress(httpx.TransportError):
                    if httpx.get(f"{address}/_stcore/health", trust_env=False).is_success:
                        break
                time.sleep(0.1)
            yield address, process
        finally:
            process.kill()


def open_page(page, address, wanted=None):
    """Waits until the page is whole, its charts drawn."""
    page.goto(address)
    settled(page, wanted)


def settled(page, wanted=None):
    page.locator("h2").wait_for(timeout=120_000)
    if wanted:
        page.get_by_text(wanted).first.wait_for(timeout=120_000)
    page.wait_for_function(
        """() => document.querySelector('[data-test-script-state="notRunning"]')
            && !document.querySelector('[data-testid="stSkeleton"]')
            && [...document.querySelectorAll(".stVegaLiteChart")].every(chart => chart.querySelector(".marks"))""",
        timeout=120_000,
    )
