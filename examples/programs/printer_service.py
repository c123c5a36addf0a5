"""A print service over HTTP, which knows nothing of rpoo. It prints its port, and serves on loopback.

POST /jobs               202; submits a job
POST /jobs/ID/cancel     202; cancels one
GET  /events?after=N     {"events": [...], "pending": COUNT}; waits for news while work is pending
"""

import argparse
import json
import queue
import socketserver
import threading
import uuid
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

QUOTA = 3


class Spooler:
    """One worker carries out the requests in order, some time after they were answered."""

    def __init__(self, print_time: float) -> None:
        self.print_time = print_time
        self.work: queue.Queue[Callable[[], None]] = queue.Queue()
        self.waiting: set[str] = set()
        self.submitted = 0
        self.events: list[dict[str, str]] = []
        self.pending = 0
        self.news = threading.Condition()
        threading.Thread(target=self.run, daemon=True).start()

    def schedule(self, task: Callable[[], None], delay: float = 0) -> None:
        with self.news:
            self.pending += 1
        if delay:
            threading.Timer(delay, self.work.put, [task]).start()
        else:
            self.work.put(task)

    def run(self) -> None:
        while True:
            task = self.work.get()
            with self.news:
                task()
                self.pending -= 1
                self.news.notify_all()

    def submit(self) -> None:
        if self.submitted >= QUOTA:
            self.events.append({"type": "over-quota"})
            return
        self.submitted += 1
        job = uuid.uuid4().hex[:8]
        self.waiting.add(job)
        self.events.append({"type": "queued", "job": job})
        self.schedule(lambda: self.print(job), self.print_time)

    def print(self, job: str) -> None:
        if job in self.waiting:
            self.waiting.remove(job)
            self.events.append({"type": "printed", "job": job})

    def cancel(self, job: str) -> None:
        self.events.append({"type": "cancelled" if job in self.waiting else "too-late", "job": job})
        self.waiting.discard(job)

    def events_after(self, seen: int) -> dict[str, object]:
        with self.news:
            self.news.wait_for(lambda: len(self.events) > seen or self.pending == 0)
            return {"events": self.events[seen:], "pending": self.pending}


class Handler(BaseHTTPRequestHandler):
    spooler: Spooler

    def do_POST(self) -> None:
        match self.path.strip("/").split("/"):
            case ["jobs"]:
                self.spooler.schedule(self.spooler.submit)
            case ["jobs", job, "cancel"]:
                self.spooler.schedule(lambda: self.spooler.cancel(job))
            case _:
                return self.answer(404, {})
        self.answer(202, {})

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        after = parse_qs(url.query).get("after", ["0"])[0]
        if url.path != "/events" or not after.isdecimal():
            return self.answer(404, {})
        self.answer(200, self.spooler.events_after(int(after)))

    def answer(self, status: int, body: dict[str, object]) -> None:
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--print-time", type=float, default=0.1, help="seconds until a job is printed")
    Handler.spooler = Spooler(parser.parse_args().print_time)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_address[1], flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
