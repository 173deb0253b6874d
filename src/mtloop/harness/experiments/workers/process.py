"""The program of a local worker. Its standard input ends when its parent does, even one that is killed."""

import os
import signal
import sys
import threading
import time
from contextlib import closing, suppress
from multiprocessing.connection import Connection

GRACE_SECONDS = 5  # for its systems to close


def serve(pipe: Connection) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        sys.path[:] = pipe.recv()
        job = pipe.recv()  # at once, as the parent waits while the pipe is full
        from mtloop.harness.experiments.workers.job import Worker

        with closing(Worker()) as worker:
            try:
                pipe.send(worker.load(job))
                while True:
                    pipe.send(worker.carry_out(pipe.recv()))
            finally:
                signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it is ending already


def _end_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    os.set_inheritable(int(sys.argv[1]), False)
    serve(Connection(int(sys.argv[1])))
