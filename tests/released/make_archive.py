"""Stores what the installed release writes and prints: python make_archive.py NAME.zip. See README.md."""

import json
import sqlite3
import sys
import tempfile
import zipfile
from contextlib import chdir, closing
from pathlib import Path
from random import Random

import httpx
from user import Participant, output_of, printed_by, study_server

SYSTEMS = """from pathlib import Path

SOURCES, DRAFTS = (Path(__file__).with_name(f"sample.{side}").read_text("utf-8").splitlines() for side in ("en", "mt"))


class Filler:
    uses = "template"

    def respond(self, requests):
        return [self.answer(one) for one in requests]

    def answer(self, request):
        if not request.template:
            return dict(zip(SOURCES, DRAFTS)).get(request.source, request.source)
        return " ".join(part.text if part else "die" for part in request.template)


class Faulty(Filler):
    uses = "prefix"

    def answer(self, request):
        if "snow" in request.source:
            raise RuntimeError("no answer")
        return "Etwas anderes." if len(request.history) == 2 else super().answer(request)


class Corrector(Filler):
    uses = "draft"

    def answer(self, request):
        return request.draft.replace("Ding", "die", 1)
"""
TEXTS = "--source sample.en --reference sample.de"
# Schema 2's release finds a user's system by its entry point alone.
BY_FILE = "FILE.py" in output_of("simulate --help")
CLASSES = ("Filler", "Faulty", "Corrector")
NAMES = {one: f"own.py:{one},name={one.lower()}" if BY_FILE else one.lower() for one in CLASSES}
FILLER, FAULTY, CORRECTOR = (f"--system {name}" for name in NAMES.values())
LEXICON = {"red": "rot", "dog": "hund", "sun": "sonne", "old": "alt", "sea": "meer", "day": "tag"}
TINY = (
    "method=scratch vocabulary=120 width=24 feed_forward=32 heads=2 layers=1 batch_tokens=400 learning_rate=0.01 "
    "schedule=linear warmup=20 dropout=0.0 label_smoothing=0.0 precision=fp32 holdout=40 updates=400"
)


def write(name, lines):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8")


def recorded(command, stdin=""):
    return {"command": command, "stdin": stdin, "printed": printed_by(command, stdin)}


def write_texts():
    output_of("study init .")
    references = Path("sample.de").read_text("utf-8").splitlines()
    write("sample.mt", [" ".join(w if len(w) % 4 else "Ding" for w in line.split()) for line in references])
    Path("own.py").write_text(SYSTEMS, "utf-8")
    if not BY_FILE:
        write("own-1.dist-info/METADATA", ["Metadata-Version: 2.1", "Name: own", "Version: 1"])
        write("own-1.dist-info/entry_points.txt", ["[mtloop.systems]", *(f"{NAMES[c]} = own:{c}" for c in CLASSES)])
        sys.path.insert(0, str(Path.cwd()))
    study = Path("study.toml").read_text("utf-8").replace('system = "transformer"', f'system = "{NAMES["Faulty"]}"')
    for kind in ("bitiimt", "infill"):
        study = study.replace(f'system = "{kind}"', f'system = "{NAMES["Filler"]}"')
    Path("study.toml").write_text(study, "utf-8")
    return references


def run_experiments():
    output_of(f"simulate {FILLER} {FAULTY} {TEXTS} --rounds 3 --limit 6")
    output_of(f"constraints {FILLER} {FAULTY} {TEXTS} --limit 3")
    output_of(f"replay {CORRECTOR} {FILLER} {TEXTS} --draft sample.mt --limit 6")
    write("scores.txt", [0.5, 0.25, 0.9, 0.1, 0.75, 0.6])
    output_of("import scores scores.txt --run 1 --system filler --name made_up")


def run_study():
    """Run 4. Three people finish, one withdraws, one stops within a segment, and one never begins."""
    [created] = printed_by("study create study.toml --json")
    links = {row["participant"]: httpx.URL(row.pop("link")).path for row in created["rows"]}
    with study_server() as client:
        for pace, code in enumerate(("P01", "P02", "P03", "P04"), 1):
            Participant(client, links[code], pace).work()
        stopped = Participant(client, links["P05"], 2)
        stopped.work(stop_at=2)
        state = stopped.look()
    output_of("study withdraw P04")
    items = [row["item"] for row in printed_by("study export --for-rating --format jsonl")]
    write("ratings.csv", ["item,score", *(f"{item},{number % 5}" for number, item in enumerate(items))])
    output_of("import scores ratings.csv --name made_up --rater script")
    return {"assignment": created["rows"], "links": links, "stopped": state}


def import_logs(references):
    """Runs 5 and 6, from scripted logs in IMTLab's format."""

    def step(shown, *stretches):
        tags = [tag for tag, text in stretches for _ in text]
        return {"hypothesis": shown, "revisedHypo": "".join(text for _, text in stretches), "tags": tags}

    for typed in (1, 3):
        dialogues = []
        for line, reference in enumerate(references[:6]):
            start, end = reference[typed:].rsplit(" ", 1)
            process = [
                step(f"X{start} falsch", (1, f"X{start} "), (4, "falsch")),
                step(f"X{start} {end}", (3, reference[:typed]), (1, f"{start} {end}")),
            ]
            dialogues.append(
                {"id": line, "translation": reference, "response_time": typed, "success": True, "process": process}
            )
        write(f"script{typed}/bitiimt_ende.json", [json.dumps(dialogues)])
    output_of(f"import imtlab script1/bitiimt_ende.json script3/bitiimt_ende.json {TEXTS} --pair en-de")
    output_of(f"replay --from-run 5 {FILLER} --limit 6")


def fit_editor_and_effort():
    output_of("editors fit --run 5 --output editor.json")
    output_of("effort fit --run 4 --output effort.json")
    editor = "--editor human-like:model=editor.json"
    return [
        recorded("report 1 --effort effort.json --json"),
        recorded(f"editors check {editor} --run 5 --draws 2 --json"),
        recorded(f"simulate {FILLER} {TEXTS} {editor} --limit 4 --batch 4 --db new.db --json"),
    ]


def train(kinds):
    """Word for word, in a made-up language. Drafts have `tag` for `hund`."""
    chance = Random(0)
    sources = [chance.sample(sorted(LEXICON), chance.randint(3, 4)) for _ in range(1500)]
    references = [" ".join(LEXICON[word] for word in words) for words in sources]
    write("toy.en", map(" ".join, sources))
    write("toy.de", references)
    write("toy.mt", [line.replace("hund", "tag") for line in references])
    requests = [
        {"source": "red dog sun", "draft": "rot tag sonne"},
        {"source": "old sea day", "draft": "alt meer tag", "template": ["alt", None]},
        {"source": "sun old dog", "draft": "sonne alt tag", "template": [None, "alt", None]},
    ]
    records = []
    for kind in kinds:
        settings = " ".join(f"--set {one}" for one in TINY.split())
        draft = "" if kind == "bitiimt" else "--draft toy.mt"
        output_of(f"train {kind} --output {kind} --source toy.en --reference toy.de {draft} {settings}")
        Path(kind, "checkpoint.safetensors").unlink()
        system = f"--system {kind}:model={kind} --device cpu"
        records.append(recorded(f"translate {system} --jsonl", "".join(f"{json.dumps(one)}\n" for one in requests)))
        toy = "--source toy.en --reference toy.de --draft toy.mt --limit 4"
        records.append(recorded(f"simulate {system} {toy} --rounds 1 --batch 4 --db new.db --json"))
        for provenance in records[-1]["printed"][0]["provenance"]["systems"].values():
            for model in provenance.get("models", []):
                del model["model"]  # the folder's absolute path
    return records


def fill_folder():
    references = write_texts()
    run_experiments()
    study = run_study()
    if has_logs := "imtlab" in output_of("import --help"):
        import_logs(references)
    with closing(sqlite3.connect("mtloop.db")) as database:
        database.execute("VACUUM INTO 'released.db'")
    commands = ["runs --json", "study status --run 4 --json"]
    for run in (row["run"] for row in printed_by("runs --json")[0]["rows"]):
        commands += [f"report {run} --json", f"export {run}", f"export {run} --by round"]
    commands += ["report 1 --cost ksmr --json", "report 4 --cost imtlab --json"]
    commands += [f"study export --run 4 --by {unit} --format jsonl" for unit in ("segment", "event", "answer")]
    kinds = [kind for kind in ("bitiimt", "ape", "infill") if f"|{kind}" in output_of("train --help")]
    record = {
        "database": [recorded(command) for command in commands],
        "study": study,
        "fitted": fit_editor_and_effort() if has_logs else [],
        "models": train(kinds),
    }
    Path("printed.json").write_text(json.dumps(record, ensure_ascii=False), "utf-8")


def main(archive):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        fill_folder()
        with zipfile.ZipFile(archive, "x", zipfile.ZIP_DEFLATED, compresslevel=9) as packed:
            packed.write("released.db", "mtloop.db")
            for path in sorted(Path().rglob("*")):
                if path.is_file() and ".db" not in path.name and path.suffix != ".pyc":
                    packed.write(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
