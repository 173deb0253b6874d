"""Commands and servers for the tests of external systems. Run as a program, it misbehaves as each source says."""

import json
import os
import re
import shlex
import subprocess
import sys
import time


def named(*arguments, **options):
    run = shlex.join([sys.executable, *map(str, arguments)]).replace('"', '""')
    return ",".join([f'command:run="{run}"', *(f"{key}={value}" for key, value in options.items())])


class Served:
    """`mtloop serve`, as a user runs it."""

    def __init__(self, system, **environment):
        self.system, self.environment, self.port = system, environment, 0

    def start(self):
        command = [sys.executable, "-m", "mtloop", "serve", "--system", self.system, f"--port={self.port}"]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | self.environment)
        self.said = self.process.stderr.readline()
        self.name, self.url, self.port = re.search(r"http:url=(http://127.0.0.1:(\d+))\S+", self.said).group(0, 1, 2)
        return self

    def kill(self, *_):
        self.process.kill()
        self.process.communicate()

    __enter__, __exit__ = start, kill


class Witness:
    """Honours templates, and its answers depend on every field that does not change from run to run."""

    uses = "template"

    def __init__(self, uses: str = "template"):
        self.uses = uses

    def respond(self, requests):
        from mtloop import Response

        print('{"text": "A line that is no answer."}')
        return [Response(self.text(one), {"rounds": len(one.history)}) for one in requests]

    def text(self, one):
        if one.source == "slow":
            self.busy = getattr(self, "busy", 0) + 1
            time.sleep(0.4)
            self.busy -= 1
            return f"{self.busy} others"
        past = [(round.revision, round.template, round.text, round.matched, round.details) for round in one.history]
        word = f"w{sum(repr((one.source, one.pair, one.draft, one.segment, past)).encode())}"
        return " ".join(part.text if part else word for part in one.template) or word


def misbehave(source, request):
    if source == "crash":
        sys.exit("x" * 200_000 + " out of memory")
    elif source == "signal":
        os.kill(os.getpid(), 9)
    elif source == "late":
        time.sleep(1.3)
    elif source == "twice":
        print('{"text": "stray"}')
        time.sleep(0.2)
    elif source == "chatter":
        print("Warning: a library speaks\n")
        sys.stderr.write("noise\n" * 100_000)
    elif source.startswith("endless"):
        while True:
            sys.stdout.write("y" * 9999 + source.removeprefix("endless"))
    elif source == "spawn":
        sleeper = "import signal, time; signal.signal(15, signal.SIG_IGN); print(); time.sleep(60)"
        child = subprocess.Popen([sys.executable, "-c", sleeper], stdout=subprocess.PIPE)
        child.stdout.readline()
        return {"text": f"{os.getpid()} {child.pid}"}
    elif source == "orphan":
        subprocess.Popen(["sleep", "60"])
        sys.exit(3)
    elif source == "where":
        return {"text": f"{os.getcwd()} {os.environ.get('GREETING')} {sys.argv[2:]}"}
    odd = {
        "refuse": {"error": "No."},
        "wrong key": {"translation": "x"},
        "wrong type": {"text": 3},
        "wrong id": {"text": "x", "request_id": request["request_id"] - 1},
    }
    return odd.get(source, {"text": source.upper(), "details": {"length": len(source)}})


if __name__ == "__main__":
    print("Loading …")
    time.sleep(float(sys.argv[1]) if sys.argv[1:] else 0)
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(misbehave(request["source"], request), ensure_ascii=False))
        if request["source"] == "leave":
            break
        if request["source"] == "afterthought":
            time.sleep(0.2)
            print('{"text": "stray"}')
