"""Test sets of any size. As a script it prints the peak memory of `mtloop data show --json` on each format."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

# A format's parts: text as it stands, or, in a list, text that is repeated for every segment.
FORMATS = {
    "a.tsv": ["source\treference\n", ["This is sentence {0}.\tDas ist Satz {0}.\n"]],
    "a.jsonl": [['{{"source": "This is sentence {0}.", "reference": "Das ist Satz {0}."}}\n']],
    "a.tmx": [
        '<tmx version="1.4"><header srclang="en"/><body>\n',
        [
            '<tu><tuv xml:lang="en"><seg>This is sentence {0}.</seg></tuv>'
            '<tuv xml:lang="de"><seg>Das ist Satz {0}.</seg></tuv></tu>\n'
        ],
        "</body></tmx>",
    ],
    "a.xlf": [
        '<xliff version="1.2"><file source-language="en" target-language="de"><body>\n',
        [
            '<group id="g{0}"><trans-unit id="{0}"><source>This is sentence {0}.</source>'
            "<target>Das ist Satz {0}.</target></trans-unit></group>\n"
        ],
        "</body></file></xliff>",
    ],
    "one-document.xml": [
        '<dataset><doc id="d"><src lang="en"><p>\n',
        ['<seg id="{0}">This is sentence {0}.</seg>\n'],
        '</p></src><ref lang="de"><p>\n',
        ['<seg id="{0}">Das ist Satz {0}.</seg>\n'],
        "</p></ref></doc></dataset>",
    ],
    "sources-only.sgm": [
        '<srcset srclang="en"><doc docid="d">\n',
        ['<seg id="{0}">This is sentence {0}.</seg>\n'],
        "</doc></srcset>",
    ],
}

# The peak that getrusage gives would include the parent's, from before the exec.
_MEASURED = """
import re, sys
from mtloop import cli
for path in sys.argv[1:]:
    assert cli.run(["data", "show", path, "--json"]) == 0
    print(re.search(r"VmHWM:.*", open("/proc/self/status").read())[0], file=sys.stderr)
"""


def peak_megabytes(name, *sizes):
    """The peak of one process after each file, of so many segments. Give the smallest first."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{segments}-{name}") for segments in sizes]
        for path, segments in zip(paths, sizes, strict=True):
            with path.open("w") as file:
                for part in FORMATS[name]:
                    file.writelines([part] if isinstance(part, str) else map(part[0].format, range(segments)))
        command = [sys.executable, "-c", _MEASURED, *paths]
        said = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True).stderr
    assert all(f" {segments:,} segments" in said for segments in sizes)
    return [int(kilobytes) / 1024 for kilobytes in re.findall(r"VmHWM:\s*(\d+)", said)]


if __name__ == "__main__":
    for name in FORMATS:
        print(
            name, *(f"{count:,}: {peak_megabytes(name, count)[0]:.0f} MB" for count in (100_000, 1_000_000)), flush=True
        )
