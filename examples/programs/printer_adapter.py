"""Connects printer_service.py to `rpoo test --async`. Its own arguments go to the service."""

import json
import subprocess
import sys
import threading
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from rpoo_adapter import Action, AdapterError, Port, serve

SERVICE = Path(__file__).with_name("printer_service.py")


class PrinterAdapter:
    def __init__(self, port: Port) -> None:
        self.port = port
        self.service = subprocess.Popen([sys.executable, SERVICE, *sys.argv[1:]], stdout=subprocess.PIPE)
        assert self.service.stdout is not None
        self.http_port = int(self.service.stdout.readline())
        self.seen = 0
        self.polling = threading.Lock()

    def input(self, action: Action) -> None:
        self.request("POST", "/jobs" if action.message == "submit" else f"/jobs/{action.receiver}/cancel")
        self.port.spawn(self.poll)

    def poll(self) -> None:
        """Passes events on until the service has nothing left to do."""
        with self.polling:
            while True:
                news = self.request("GET", f"/events?after={self.seen}")
                for event in news["events"]:
                    self.report(event)
                self.seen += len(news["events"])
                if news["pending"] == 0:
                    return

    def report(self, event: dict[str, str]) -> None:
        match event["type"]:
            case "queued":
                self.port.output("printer", "env", "queued", event["job"])
            case "over-quota":
                self.port.output("printer", "env", "overQuota")
            case "too-late":
                self.port.output(event["job"], "env", "tooLate")
            case "printed" | "cancelled":
                self.port.output(event["job"], "env", event["type"])
            case _:
                raise AdapterError(f"no message for the event {event}")

    def request(self, method: str, path: str) -> Any:  # noqa: ANN401
        with closing(HTTPConnection("127.0.0.1", self.http_port)) as connection:
            connection.request(method, path)
            response = connection.getresponse()
            if response.status >= 400:
                raise RuntimeError(f"{method} {path} answered {response.status}")
            return json.load(response)

    def close(self) -> None:
        self.service.kill()


if __name__ == "__main__":
    serve(PrinterAdapter)
