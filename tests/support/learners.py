"""A system whose answers depend on all that it was offered and taught. As a program, it answers the wire form."""

import json
import os
import signal
import sys
import zlib
from collections import defaultdict
from pathlib import Path

SOURCES = [f"the {'old ' * (number % 3)}valve number {number} is open" for number in range(10)]
REFERENCES = [f"das {'alte ' * (number % 3)}Ventil Nummer {number} ist offen" for number in range(10)]
ROWS = [
    {"source": source, "reference": reference, "document": "ab"[number // 2 % 2]}
    for number, (source, reference) in enumerate(zip(SOURCES, REFERENCES, strict=True))
]
AIDS = {"glossary": {"valve": "Ventil"}, "memory": [("the valve is open", "das Ventil ist offen")], "context": 2}


class Learner:
    """`stops_on` names a segment at which it is interrupted, and `dies_on` one at which it is killed. Each once."""

    def __init__(self, uses: str = "template", stops_on: str = "", dies_on: str = ""):
        self.uses, self.stops_on, self.dies_on = uses, stops_on, dies_on
        self.lessons, self.events = defaultdict(list), []

    def respond(self, requests):
        self.events += [("asked", one) for one in requests]
        for one in requests:
            if one.segment == self.stops_on and is_first_time():
                raise KeyboardInterrupt
            if one.segment == self.dies_on and is_first_time():
                os.kill(os.getpid(), signal.SIGKILL)
        words = [f"w{zlib.crc32(repr((seen(one), self.lessons[one.job])).encode())}" for one in requests]
        return [
            " ".join(part.text if part else word for part in one.template) or word
            for one, word in zip(requests, words, strict=True)
        ]

    def learn(self, request, accepted):
        self.events.append(("taught", request, accepted))
        self.lessons[request.job].append((seen(request), accepted))


def seen(request):
    return request.source, request.segment, request.document, request.context, request.terms, request.matches


def is_first_time():
    happened = (mark := Path("happened")).exists()
    mark.touch()
    return not happened


def named(options="", label="learner"):
    return f"{__file__}:Learner,name={label}{options and ','}{options}"


def written(name="job.jsonl", rows=ROWS):
    Path(name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return name


if __name__ == "__main__":
    learned = defaultdict(list)
    for line in sys.stdin:
        message = json.loads(line)
        if "accepted" in message:
            learned[message["job"]].append(message["accepted"])
            print('{"text": ""}')
        elif message["source"] == "crash":
            sys.exit(3)
        else:
            print(json.dumps({"text": " ".join(learned[message.get("job")]) or "nothing"}))
