"""Sets by name, fetched from a mirror on this computer."""

import gzip
import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from sacrebleu.dataset import DATASETS

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data import downloads, named_sets
from mtloop.harness.data.dataset import Record
from mtloop.harness.data.named_sets import open_named

EN_DE = Pair("en", "de")
MLQE = "/raw.githubusercontent.com/sheffieldnlp/mlqe-pe/{}/data/post-editing/{split}/{pair}-{split}.tar.gz"
WMT21, WMT20 = "2a670a1140416cf80507b5a829659383c878feb8", "42de721ec53eafabdc6b96bfb8aac00375115431"
DEV = MLQE.format(WMT21, split="dev", pair="en-de")
POST_EDITS = {"d/dev.src": "A dog .\nA cat .\n", "d/dev.mt": "Ein Hund .\nEin Katze .\n", "d/dev.pe": "Hund .\nKatze ."}


def sgml(*texts):
    documents = (
        f'<doc docid="d{n}" origlang="en">\n<seg id="1">{text}</seg>\n</doc>\n' for n, text in enumerate(texts)
    )
    return f"<srcset>\n{''.join(documents)}</srcset>\n"


NEWS = {
    "test/newstest2014-deen-src.en.sgm": sgml("A dog.", "A  cat."),
    "test/newstest2014-deen-ref.de.sgm": sgml("Ein Hund.", "Eine Kätzin."),
}


def tarball(files, *odd):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tar:
        for member in odd:
            tar.addfile(member)
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body, fault = self.server.files.get(self.path.removeprefix("/moved")), self.server.fault
        if body is None or fault == "missing":
            return self.send_error(404)
        if fault == "silent":
            return self.server.closing.wait(10)
        moved = fault == "moved" and not self.path.startswith("/moved")
        self.send_response(302 if moved else 200)
        self.send_header("Location", f"/moved{self.path}")
        if fault == "called encoded":
            self.send_header("Content-Encoding", "gzip")
        if fault != "cut, of unknown length":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body[: len(body) // 2] if fault.startswith("cut") else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def mirror(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.fault, server.closing = {}, [], "", threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("MTLOOP_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("MTLOOP_CACHE", str(tmp_path / "cache"))
        for name, known in DATASETS.items():  # sacrebleu reads $SACREBLEU once, as it is imported
            monkeypatch.setattr(known, "_outdir", str(tmp_path / "cache" / name))
            monkeypatch.setattr(known, "_rawdir", str(tmp_path / "cache" / name / "raw"))
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def offer(mirror, monkeypatch):
    """Serves archives in place of a set of sacrebleu's, under their own checksums."""

    def offered(name, *archives):
        for address, archive in zip(DATASETS[name].data, archives, strict=True):
            mirror.files[address.removeprefix("https:/")] = archive
        monkeypatch.setattr(DATASETS[name], "md5", [hashlib.md5(archive).hexdigest() for archive in archives])

    return offered


@pytest.fixture(params=["wmt14", "mlqe-pe"])
def name(request, mirror, offer, monkeypatch):
    """A set of each route, with two segments."""
    offer("wmt14", tarball(NEWS))
    mirror.files[DEV] = tarball(POST_EDITS)
    text = b"A dog .\nEin Hund .\nHund .\nA cat .\nEin Katze .\nKatze .\n"
    monkeypatch.setitem(named_sets.CHECKSUMS, ("mlqe-pe/dev", "en-de"), hashlib.sha256(text).hexdigest())
    return request.param


def read(name, pair=EN_DE):
    return list(open_named(name, pair).records)


def refusal(name, pair=EN_DE):
    with pytest.raises(InputError) as caught:
        read(name, pair)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def cached():
    return [path for path in Path("cache").rglob("*") if path.is_file()]


@pytest.mark.parametrize("manner", ["", "moved", "called encoded"])
def test_a_set_is_fetched_once_and_in_silence(name, mirror, manner, capfd):
    mirror.fault = manner
    expected = {
        "wmt14": [Record("A dog.", "Ein Hund.", document="d0"), Record("A cat.", "Eine Kätzin.", document="d1")],
        "mlqe-pe": [Record("A dog .", "Hund .", "Ein Hund ."), Record("A cat .", "Katze .", "Ein Katze .")],
    }[name]
    assert read(name) == expected
    mirror.asked.clear()
    assert (read(name.upper()), mirror.asked, capfd.readouterr()) == (expected, [], ("", ""))
    account = open_named(name, EN_DE).account
    assert (account.tokenized, "wmt14/full" in account.notes[-1]) == (name == "mlqe-pe", name == "wmt14")


@pytest.mark.parametrize(
    ("fault", "told"),
    [("cut", "broke off"), ("cut, of unknown length", "try again"), ("missing", "404"), ("silent", "silent")],
)
def test_a_failed_download_leaves_nothing_and_can_be_repeated(name, mirror, monkeypatch, fault, told):
    mirror.fault = fault
    with monkeypatch.context() as patch:
        patch.setattr(downloads, "SILENT_SECONDS", 0.2 if fault == "silent" else 30)
        assert (told in refusal(name), cached()) == (True, [])
    mirror.fault = ""
    assert len(read(name)) == 2


@pytest.mark.parametrize("change", [{"d/dev.pe": "Hund .\nKater ."}, {"d/dev.mt": "\nEin Hund .\nEin Katze ."}])
def test_other_text_fails_the_checksum(name, mirror, change):
    mirror.files = dict.fromkeys(mirror.files, tarball(NEWS | POST_EDITS | change))
    assert ("checksum" in refusal(name), cached()) == (True, [])


def test_a_damaged_cache_is_mended_or_refused_and_never_read(name):
    whole = read(name)
    [path] = Path("cache").rglob("*.ref" if name == "wmt14" else "*.pe")
    path.write_text("Hund .\n")
    assert "delete that folder" in refusal(name) if name == "wmt14" else read(name) == whole


def test_a_bad_archive_that_sacrebleu_left_is_replaced(offer):
    offer("wmt14", tarball(NEWS))
    Path("cache/wmt14/raw").mkdir(parents=True)
    Path("cache/wmt14/raw/wmt14.test-filtered.tgz").write_text("<html>")
    assert len(read("wmt14")) == 2


@pytest.mark.parametrize("limit", ["MAX_DOWNLOAD_BYTES", "MAX_UNPACKED_BYTES", "MAX_MEMBERS"])
def test_size_is_bounded(name, monkeypatch, limit):
    monkeypatch.setattr(downloads, limit, 1)
    assert (" over " in refusal(name), cached()) == (True, [])


@pytest.mark.parametrize("path", ["../../../../outside", "{}/outside", "..\\outside", "C:outside"])
def test_a_member_stays_in_its_folder(name, mirror, offer, tmp_path, path):
    mirror.files[DEV] = archive = tarball(NEWS | POST_EDITS | {path.format(tmp_path): "text"})
    offer("wmt14", archive)
    assert ("leaves its folder" in refusal(name), list(tmp_path.rglob("*outside")), cached()) == (True, [], [])


def test_links_and_devices_are_left_out(name, mirror, offer, tmp_path):
    odd = [tarfile.TarInfo(one) for one in ("d", "test", "hard", "pipe")]
    for member, kind in zip(odd, (tarfile.SYMTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE), strict=True):
        member.type, member.linkname = kind, str(tmp_path)
    mirror.files[DEV] = archive = tarball(NEWS | POST_EDITS, *odd)
    offer("wmt14", archive)
    assert (len(read(name)), os.listdir()) == (2, ["cache"])
    assert all(not path.is_symlink() and not path.is_fifo() for path in tmp_path.rglob("*"))


def test_an_unusable_cache_or_mirror_is_named(name, monkeypatch, mirror):
    monkeypatch.setenv("MTLOOP_MIRROR", f"http://me:secret@127.0.0.1:{mirror.server_port}/elsewhere")
    assert "from MTLOOP_MIRROR" in refusal(name)
    assert "secret" not in refusal(name)
    monkeypatch.setenv("MTLOOP_MIRROR", "a/folder")
    assert "no http or https address" in refusal(name)
    Path("cache").rename("old")
    Path("cache").touch()
    assert ("SACREBLEU" if name == "wmt14" else "MTLOOP_CACHE") in refusal(name)


def test_a_pair_that_the_set_lacks_is_refused_before_any_download(name, mirror):
    assert ("en-de, " in refusal(name, Pair("en", "sw")), mirror.asked) == (True, [])


def test_every_set_of_sacrebleu_is_known_and_no_file_name_is():
    assert all(name in refusal(name, Pair("xx", "yy")) and known.md5 for name, known in DATASETS.items())
    assert {open_named(name, EN_DE) for name in ("", "wmt14.tsv", "./wmt14", "wmt99", "mlqe-pe/test")} == {None}


def test_the_references_of_an_xml_set_are_those_of_its_name_in_a_fixed_order(offer):
    def document(number, translators):
        sides = [("src", "en", ""), *(("ref", "de", one) for one in translators)]
        inner = (f'<{s} lang="{to}" translator="{by}"><seg id="1">{by}{number}</seg></{s}>' for s, to, by in sides)
        return f'<doc id="d{number}" origlang="en">{"".join(inner)}</doc>'

    archive = tarball({"test/newstest2021.en-de.xml": f"<dataset>{document(1, 'DCBA')}{document(2, 'CA')}</dataset>"})
    for name in ("wmt21", "wmt21/AB", "wmt21/D"):
        offer(name, archive)
    assert read("wmt21/AB") == [Record("1", "A1", None, "d1", ("B1",)), Record("2", "A2", None, "d2")]
    assert [(one.reference, one.other_references) for one in read("wmt21")] == [("A1", ()), ("A2", ())]
    assert [one.reference for one in read("wmt21/D")] == ["D1", ""]


def test_a_zipped_set_of_plain_text(offer):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as zipped:
        for path, text in zip(DATASETS["wmt20/robust/set1"].langpairs["en-de"], ("a\x85b\n", "c\n"), strict=True):
            zipped.writestr(path, text)
    offer("wmt20/robust/set1", buffer.getvalue())
    assert read("wmt20/robust/set1") == [Record("a\x85b", "c")]


def test_sacrebleu_itself_reads_the_same_text_from_the_cache(offer):
    offer("wmt14", tarball(NEWS))
    records = read("wmt14")
    for path in Path("cache/wmt14").glob("wmt14.*"):
        path.unlink()
    assert Path("cache/wmt14/raw/wmt14.test-filtered.tgz").stat().st_size  # so it has nothing to download
    command = [sys.executable, "-m", "sacrebleu", "-t", "wmt14", "-l", "en-de", "--echo", "src", "ref", "docid"]
    echoed = subprocess.check_output(command, env=os.environ | {"SACREBLEU": os.path.abspath("cache")}).decode()
    assert echoed.splitlines() == [f"{one.source}\t{one.reference}\t{one.document}" for one in records]


def test_asking_about_a_file_loads_no_library():
    code = "import json, sys; from mtloop.harness.data.testset import open_named; open_named('a.tsv', 0); "
    code += "print(json.dumps([*sys.modules]))"
    assert not {"sacrebleu", "httpx"} & set(json.loads(subprocess.check_output([sys.executable, "-c", code])))


@pytest.mark.data
@pytest.mark.parametrize(("name", "pair"), named_sets.CHECKSUMS)
def test_the_checksums_are_those_of_the_public_data(mirror, data, name, pair):
    split, older = name.rpartition("/")[2], "wmt20" in name
    texts = {}
    for side in ("src", "pe", "mt"):
        [path] = (data / "ape" / f"wiki{20 if older else 21}-{pair}").glob(f"{split}.{side}*")
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        texts[f"{pair}-{split}/{split}.{side}"] = content.decode()
    mirror.files[MLQE.format(WMT20 if older else WMT21, split=split, pair=pair)] = tarball(texts)
    lines = ([line.strip() for line in text.split("\n")[:-1]] for text in texts.values())
    records = read(name, Pair.parse(pair))
    assert records == [Record(*row) for row in zip(*lines, strict=True)]
    assert len(records) == {"dev": 1000, "train": 7000}[split]
