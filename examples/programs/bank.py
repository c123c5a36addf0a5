"""The actions of examples/bank.rpoo, with a thread for each role of `Open`.

--no-rollback   seeds a bug: a failed transaction keeps its writes
--log FILE      adds the events of the protocol to a file, for `rpoo replay`
"""

import argparse
import json
import threading
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue

from rpoo_adapter import Action, Port, serve

Log = Callable[..., None]


class BadAccountError(Exception):
    """Its argument is the name of the exception in the model."""


class SuspendedError(Exception):
    """Takes a role out of its body when another has raised."""


class Bank:
    def __init__(self, log: Log, rolls_back: bool) -> None:
        self.accounts = {2}
        self.saved: list[set[int]] = []
        self.log, self.rolls_back = log, rolls_back

    def begin(self, action: str) -> None:
        self.saved.append(set(self.accounts))
        self.tell(action, "begin")

    def commit(self, action: str) -> None:
        self.saved.pop()
        self.tell(action, "commit")

    def rollback(self, action: str) -> None:
        before = self.saved.pop()
        if self.rolls_back:
            self.accounts = before
        self.tell(action, "rollback")

    def tell(self, action: str, event: str) -> None:
        self.log(action, "bank", event)
        self.log("bank", "env", "holds", sorted(self.accounts))


class Open:
    """The roles meet at three barriers: to enter, to learn whether one has raised, and to leave."""

    def __init__(self, port: Port, log: Log, rolls_back: bool) -> None:
        self.port, self.log = port, log
        self.bank = Bank(log, rolls_back)
        self.mail: dict[str, SimpleQueue[int | None]] = {"client": SimpleQueue(), "clerk": SimpleQueue()}
        self.raised: str | None = None
        self.entry = threading.Barrier(2, self.start)
        self.outcome = threading.Barrier(2, self.resolve)
        self.exit = threading.Barrier(2, self.end)

    def input(self, action: Action) -> None:
        self.port.spawn(lambda: self.play("client", lambda: self.client(action.args[0]), self.client_handler))
        self.port.spawn(lambda: self.play("clerk", self.clerk, self.clerk_handler))

    def client(self, number: int) -> None:
        self.mail["clerk"].put(number)
        self.receive("client")

    def client_handler(self) -> None:
        self.port.output("client", "env", "sorry", self.raised)
        self.mail["clerk"].put(0)

    def clerk(self) -> None:
        self.insert(self.receive("clerk"))
        self.port.output("clerk", "env", "opened")
        self.mail["client"].put(0)

    def clerk_handler(self) -> None:
        self.receive("clerk")
        self.port.output("clerk", "env", "statement", sorted(self.bank.accounts))

    def insert(self, number: int) -> None:
        """The nested action. Its one role runs on the clerk's thread."""
        self.log("writer", "Insert", "enter")
        self.bank.begin("Insert")
        self.log("Insert", "writer", "startRole")
        try:
            if number in self.bank.accounts:
                raise BadAccountError("Duplicate")
            self.bank.accounts.add(number)
            if number <= 0:
                raise BadAccountError("Invalid")
        except BadAccountError as error:
            self.log("writer", "Insert", "raise", str(error))
            self.log("Insert", "writer", "suspend")
            self.bank.rollback("Insert")
            self.log("Insert", "writer", "endExceptionally", str(error))
            raise
        self.log("writer", "Insert", "finish")
        self.bank.commit("Insert")
        self.log("Insert", "writer", "endNormally")

    def play(self, role: str, body: Callable[[], None], handler: Callable[[], None]) -> None:
        self.log(role, "Open", "enter")
        self.entry.wait()
        try:
            body()
            self.log(role, "Open", "finish")
        except BadAccountError as error:
            self.raised = str(error)
            for mailbox in self.mail.values():
                mailbox.put(None)
        except SuspendedError:
            pass
        self.outcome.wait()
        if self.raised:
            handler()
            self.log(role, "Open", "finish")
        self.exit.wait()

    def receive(self, role: str) -> int:
        message = self.mail[role].get()
        if message is None:
            raise SuspendedError
        return message

    def start(self) -> None:
        self.bank.begin("Open")
        self.tell_roles("startRole")

    def resolve(self) -> None:
        if self.raised:
            self.mail = {role: SimpleQueue() for role in self.mail}
            self.tell_roles("suspend")
            self.tell_roles("handle", self.raised)

    def end(self) -> None:
        self.bank.commit("Open")
        self.tell_roles("endNormally")

    def tell_roles(self, event: str, *args: object) -> None:
        for role in self.mail:
            self.log("Open", role, event, *args)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-rollback", action="store_true")
    parser.add_argument("--log", type=Path)
    options = parser.parse_args()
    lock = threading.Lock()

    def write(line: dict[str, object]) -> None:
        if options.log:
            with lock, options.log.open("a", encoding="utf-8") as file:
                file.write(json.dumps(line) + "\n")

    def log(sender: str, receiver: str, message: str, *args: object) -> None:
        write({"output": {"from": sender, "to": receiver, "message": message, "args": args}})

    def start(port: Port) -> Open:
        write({"start": {"version": 1}})
        return Open(port, log, rolls_back=not options.no_rollback)

    serve(start)


if __name__ == "__main__":
    main()
