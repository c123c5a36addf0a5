"""The agents of the conference review system, each on a thread of its own.

    rpoo test examples/conference.rpoo -- python3 examples/programs/conference_agents.py --delay 5

The tester plays the agencies, the records and the users. `--fault` seeds the faults that Figueiredo (2005) found in the
original system.
"""

from __future__ import annotations

import argparse
import itertools
import random
import threading
import time
from dataclasses import dataclass, field, replace

from rpoo_adapter import Action, Name, Port, serve

FAULTS = {
    "same-agency": "an agent cannot move to the agency that it is already at",
    "skipped-approver": "an approver on the itinerary is skipped",
    "silent-clone": "a clone never reports",
    "no-error": "a failed move shows no error",
}


class Mailbox:
    """An agent that waits for mail is idle, and the program is quiet when all are."""

    def __init__(self, port: Port) -> None:
        self.port = port
        self.letters: list[Action] = []
        self.awaited: tuple[str, ...] = ()
        self.arrival = threading.Condition()

    def post(self, letter: Action) -> None:
        with self.arrival:
            self.letters.append(letter)
            if letter.message in self.awaited:
                self.awaited = ()
                self.port.hold()
                self.arrival.notify()

    def receive(self, *messages: str) -> Action:
        with self.arrival:
            if not any(letter.message in messages for letter in self.letters):
                self.awaited = messages
                self.port.release()
                self.arrival.wait_for(lambda: not self.awaited)
            letter = next(letter for letter in self.letters if letter.message in messages)
            self.letters.remove(letter)
            return letter


class Agent:
    def __init__(self, host: Host, name: Name) -> None:
        self.host, self.name = host, name
        self.mailbox = Mailbox(host.port)
        host.agents[name] = self

    def send(self, receiver: Name, message: str, *args: object) -> None:
        self.host.dawdle()
        self.host.port.output(self.name, receiver, message, *args)


class Coordinator(Agent):
    def run(self) -> None:
        self.send("coordinatorGui", "show")
        while True:
            letter = self.mailbox.receive("requestReview", "record")
            if letter.message == "record":
                self.send("conference", "record", *letter.args)
                continue
            self.send("conference", "getData")
            self.send("conference", "assign", *letter.args)
            [data] = self.mailbox.receive("conferenceData").args
            [assignment] = self.mailbox.receive("assigned").args
            self.send("coordinatorSite", "createAgent", data, assignment, self.name)


class MoveError(Exception):
    pass


@dataclass
class Luggage:
    """What a form carries from agency to agency, and hands down to a clone."""

    member: str
    copies: int
    master: Name
    home: Name
    here: Name
    approvers: list[Name] = field(default_factory=list)


class Form(Agent):
    luggage: Luggage
    window: int

    def run(self) -> None:
        _, assignment, master = self.mailbox.receive("init").args
        [home] = self.mailbox.receive("address").args
        here = self.mailbox.receive("live").sender
        self.luggage = Luggage(assignment["member"], assignment["copies"], master, home, here)
        self.work(is_clone=False)

    def run_as_clone(self) -> None:
        self.mailbox.receive("live")
        self.work(is_clone=True)

    def work(self, is_clone: bool) -> None:
        self.window = next(self.host.windows)
        try:
            if not is_clone:
                self.move(self.luggage.member)
                self.multiply()
            review = self.get_review()
            self.get_approvals()
            self.move(self.luggage.home)
        except MoveError:
            if self.host.fault != "no-error":
                self.send(self.window, "showError")
            return
        if not (is_clone and self.host.fault == "silent-clone"):
            self.report(review)

    def multiply(self) -> None:
        for _ in range(self.luggage.copies - 1):
            self.send(self.luggage.here, "clone")
            self.mailbox.receive("cloned")

    def get_review(self) -> object:
        self.send(self.window, "showRedirect")
        while (letter := self.mailbox.receive("redirect", "enterReview")).message == "redirect":
            destination, wants_to_approve = letter.args
            if wants_to_approve:
                self.luggage.approvers.append(self.luggage.here)
            self.move(destination)
            self.send(self.window, "showReview")
        self.mailbox.receive("finishReview")
        return letter.args[0]

    def get_approvals(self) -> None:
        first = 1 if self.host.fault == "skipped-approver" else 0
        for approver in reversed(self.luggage.approvers[first:]):
            self.move(approver)
            self.send(self.window, "showApproval")
            self.mailbox.receive("approve")

    def report(self, review: object) -> None:
        args = [{"member": self.luggage.member, "copies": self.luggage.copies}, review]
        self.send(self.luggage.master, "record", *args)
        self.host.agents[self.luggage.master].mailbox.post(Action(self.name, self.luggage.master, "record", args))

    def move(self, destination: Name) -> None:
        if destination == self.luggage.here and self.host.fault == "same-agency":
            raise MoveError
        self.send(self.luggage.here, "move", destination)
        if self.mailbox.receive("live", "moveFailed").message == "moveFailed":
            raise MoveError
        self.luggage.here = destination


class Host:
    """Runs the agents, and delivers their mail."""

    def __init__(self, port: Port, fault: str | None, delay: float) -> None:
        self.port, self.fault, self.delay = port, fault, delay
        self.agents: dict[Name, Agent] = {}
        self.windows = itertools.count(100)
        port.spawn(Coordinator(self, "coordinator").run)

    def step(self, actions: list[Action]) -> None:
        """An agency wakes a clone in the step in which it answers the original."""
        match actions:
            case [Action(_, original, "cloned"), Action(_, name, "live")]:
                parent, clone = self.agents[original], Form(self, name)
                assert isinstance(parent, Form)
                clone.luggage = replace(parent.luggage, approvers=[])
                self.port.spawn(clone.run_as_clone)
        for action in actions:
            self.input(action)

    def input(self, action: Action) -> None:
        self.dawdle()
        if action.message == "init":
            self.port.spawn(Form(self, action.receiver).run)
        self.agents[action.receiver].mailbox.post(action)

    def dawdle(self) -> None:
        time.sleep(random.uniform(0, self.delay))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--fault", choices=FAULTS, help="; ".join(f"{name}: {what}" for name, what in FAULTS.items()))
    parser.add_argument("--delay", type=float, default=0, help="the longest random pause before a message, in ms")
    options = parser.parse_args()
    serve(lambda port: Host(port, options.fault, options.delay / 1000))


if __name__ == "__main__":
    main()
