"""Runs the application on a port."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import uvicorn
from starlette.applications import Starlette

from mtloop.harness.core.listener import listen
from mtloop.harness.store.runs import Store
from mtloop.studies.server.answering import queues_for
from mtloop.studies.server.app import make_app
from mtloop.studies.server.desk import Desk
from mtloop.studies.study import Study

log = logging.getLogger(__name__)


def serve(store: Store, studies: Sequence[Study], host: str, port: int, device: str) -> None:
    with queues_for(studies, device) as queues, listen(host, port) as listener, suppress(KeyboardInterrupt):
        titles = ", ".join(f"{study.run.id} ({study.design.title})" for study in studies)
        log.info("Serving study %s at http://%s:%d. Ctrl-C stops it.", titles, host, listener.getsockname()[1])
        server_for(make_app(Desk(store, studies), queues)).run([listener])


def server_for(app: Starlette) -> uvicorn.Server:
    """With no access log, which would hold the tokens."""
    quiet: dict[str, Any] = {"access_log": False, "log_level": "error", "server_header": False}
    return uvicorn.Server(uvicorn.Config(app, timeout_graceful_shutdown=5, **quiet))
