"""How long each page takes to open on a store of a million rounds, and the dashboard's memory. It runs on Linux.

PYTHONPATH=tests python -m benchmarks.dashboard_scale FOLDER    # the store is built there once
"""

import contextlib
import random
import re
import shutil
import sqlite3
import sys
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from support.scripted import Filler
from support.stores import dashboard, fill_store, open_page

import mtloop
from mtloop.harness.measures.measure import Facts

SEGMENTS = 100
COPIES_IN_A_BLOCK = 5
VIEWS = [
    *("?run=6", "head-to-head?run=6", "head-to-head?run=6&simulate_by=bleu", "effort?run=6", "effort?run=6&cost=ksmr"),
    *("post-editing?run=7", "latency?run=6", "dialogues?run=6&search=nowhere", "dialogues?run=6&segment=29000"),
    "studies",
]


def build():
    """Beside the five real runs, a made-up system is simulated and replayed, and those two runs are multiplied."""
    fill_store(".")
    chance = random.Random(0)
    references = [[f"wort{chance.randrange(500)}" for _ in range(chance.randint(12, 35))] for _ in range(SEGMENTS)]
    sources = [" ".join(word if chance.random() < 0.5 else "falsch" for word in words) for words in references]
    references = [" ".join(words) for words in references]
    mtloop.simulate([Filler(name=name) for name in "abcd"], sources, references)
    mtloop.replay(Filler(), sources, references, draft=sources)
    with contextlib.closing(sqlite3.connect("mtloop.db")) as connection, connection:
        for run in (6, 7):
            multiply(connection, run, 320)
    for run in (6, 7):
        began = time.perf_counter()
        mtloop.report(run)
        print(f"Run {run}'s intervals and tests, which a run stores as it ends: {time.perf_counter() - began:.0f} s")


def multiply(connection, run, copies):
    """A copy has the same texts, so its measures are those of the original."""
    execute = connection.execute
    execute("UPDATE runs SET segments = segments * ? WHERE id = ?", (copies, run))
    for copy in range(1, copies):
        columns = "run_id, position + ?, source, reference, draft, document, other_references"
        execute(
            f"INSERT INTO segments SELECT {columns} FROM segments WHERE run_id = ? AND position < ?",
            (copy * SEGMENTS, run, SEGMENTS),
        )
    for (arm,) in execute("SELECT id FROM arms WHERE run_id = ?", (run,)).fetchall():
        originals = f"arm_id = {arm} AND segment < {SEGMENTS}"
        blocks = execute("SELECT signature, numbers FROM measures WHERE arm_id = ?", (arm,)).fetchall()
        execute("DELETE FROM measures WHERE arm_id = ?", (arm,))
        [[start]], after = execute("SELECT max(id) + 1 FROM dialogues"), 0
        for copy in range(1, copies):
            new = f"{start + copy * SEGMENTS} + segment"
            columns = f"{new}, arm_id, segment + {copy * SEGMENTS}, editor"
            execute(f"INSERT INTO dialogues SELECT {columns} FROM dialogues WHERE {originals}")
            columns = f"{new}, number, revision, template, response, error, ms, matched, details"
            execute(
                f"INSERT INTO rounds SELECT {columns} FROM dialogues JOIN rounds ON id = dialogue_id WHERE {originals}"
            )
            if (copy + 1) % COPIES_IN_A_BLOCK == 0:
                last = start + (copy + 1) * SEGMENTS - 1
                for signature, numbers in blocks:
                    block = b"".join(
                        moved(signature, numbers, copy - back) for back in reversed(range(COPIES_IN_A_BLOCK))
                    )
                    execute("INSERT INTO measures VALUES (?, ?, ?, ?, ?)", (arm, signature, after, last, block))
                after = last


def moved(signature, numbers, copy):
    if signature != Facts.signature:
        return numbers
    facts = np.frombuffer(numbers).reshape(-1, Facts.width).copy()
    facts[:, Facts.columns.index("segment")] += copy * SEGMENTS
    return facts.tobytes()


def measure():
    with contextlib.closing(sqlite3.connect("mtloop.db")) as connection:
        print(f"Rounds: {connection.execute('SELECT count(*) FROM rounds').fetchone()[0]:,}")
    for run in (5, 6, 7):
        mtloop.report(run)  # stored already, unless the code has changed
    with dashboard() as (address, process), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        open_page(page, f"{address}/effort?run=1")  # the browser fetches Streamlit's own scripts
        print("first  again  (seconds from asking for the address until all is drawn)")
        for view in VIEWS:
            for _ in range(2):
                began = time.perf_counter()
                open_page(page, f"{address}/{view}")
                print(f"{time.perf_counter() - began:5.2f}", end="  ")
                assert not page.get_by_test_id("stException").all_inner_texts()
            print(f"/{view}", flush=True)
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
        print(f"Peak memory: {int(peak) * 1024 / 1e6:.0f} MB")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    with contextlib.chdir(sys.argv[1]):
        if not Path("mtloop.db").exists():
            build()
        measure()
