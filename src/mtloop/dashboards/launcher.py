"""Starts Streamlit, with every default that reaches out switched off."""

import logging
from importlib import import_module
from pathlib import Path

from streamlit.web import cli

from mtloop.harness.core.listener import listen

_SCRIPT = Path(__file__).with_name("script") / "mtloop_dashboard.py"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_OPTIONS = {
    "global.developmentMode": "false",  # Streamlit guesses it from the name of the folder that it is installed in
    "server.headless": "true",
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": "false",
    "client.toolbarMode": "viewer",
    "client.disableDataExport": "true",  # its CSV is not ours, so not known to be safe for spreadsheets
    "client.showErrorLinks": "false",
    "logger.hideWelcomeMessage": "true",
    "logger.level": "warning",
    "runner.magicEnabled": "false",
    "theme.light.primaryColor": "#0072B2",
    "theme.dark.primaryColor": "#56B4E9",
}

log = logging.getLogger(__name__)


def launch(db: str, host: str, port: int) -> None:
    with listen(host, port) as probe:  # Streamlit would exit with a log line
        port = probe.getsockname()[1]
    for module in ("pandas", "pyarrow", "mtloop.catalogue"):  # now, so that no page waits for them
        import_module(module)
    options = _OPTIONS | {"server.address": host, "server.port": str(port), "browser.serverAddress": host}
    flags = [f"--{name}={value}" for name, value in options.items()]
    if host in _LOOPBACK:  # or any web page could reach it, under a name that it points at this machine
        flags += [f"--server.allowedHosts={name}" for name in _LOOPBACK]
    log.info("The dashboard is at http://%s:%d. Ctrl-C stops it.", host, port)
    cli.main(["run", str(_SCRIPT), *flags, "--", db], standalone_mode=False)
