"""A mobile agent that makes a round of shops. It is pickled when it leaves an agency, and wakes from that at the next.

    rpoo test examples/courier.rpoo -- python3 examples/programs/courier_agent.py --fault gives-up

The tester plays the agencies and the office. `--fault` seeds a fault for one of the test patterns to find.
"""

from __future__ import annotations

import argparse
import pickle
from dataclasses import dataclass, field

from rpoo_adapter import Action, Name, Port, serve

HOME = "depot"
FAULTS = {
    "skips-last": "the last shop of the round is left out",
    "gets-lost": "told to go where it already is, it waits for an arrival that never comes",
    "works-twice": "it remembers only the shop that it is at",
    "gives-up": "after a shop that is down, it drops the rest of the round",
    "silent-way-home": "a failed move home is tried again, but not reported",
}


@dataclass
class Courier:
    """What travels."""

    here: Name = HOME
    target: Name = HOME
    ahead: list[Name] = field(default_factory=list)
    visited: set[Name] = field(default_factory=set)


class Platform:
    """Calls the courier back when something happens to it."""

    def __init__(self, port: Port, fault: str | None) -> None:
        self.port, self.fault = port, fault
        self.courier = Courier()
        self.parcel = b""
        self.awaited = {"live", "order"}
        self.send(HOME, "host", "courier")

    def input(self, action: Action) -> None:
        if self.awaited:
            self.prepare(action)
            return
        self.courier = pickle.loads(self.parcel)
        if action.message == "live":
            self.arrived(action.sender)
        else:
            self.stranded()

    def prepare(self, action: Action) -> None:
        self.awaited.remove(action.message)
        if action.message == "order":
            [shops] = action.args
            self.courier.ahead = shops[:-1] if self.fault == "skips-last" else shops
        if not self.awaited:
            self.go_on()

    def arrived(self, agency: Name) -> None:
        self.courier.here = agency
        if agency != HOME:
            if self.fault == "works-twice":
                self.courier.visited.clear()
            self.courier.visited.add(agency)
            self.send("env", "worked", agency)
        self.go_on()

    def stranded(self) -> None:
        if not (self.courier.target == HOME and self.fault == "silent-way-home"):
            self.send("env", "missed", self.courier.target)
        if self.fault == "gives-up":
            self.courier.ahead.clear()
        self.go_on()

    def go_on(self) -> None:
        courier = self.courier
        while courier.ahead:
            shop = courier.ahead.pop(0)
            if shop == courier.here and self.fault == "gets-lost":
                return
            if shop not in courier.visited:
                self.move(shop)
                return
        if courier.here == HOME:
            self.send("env", "finished")
        else:
            self.move(HOME)

    def move(self, target: Name) -> None:
        self.courier.target = target
        self.parcel = pickle.dumps(self.courier)
        self.send(self.courier.here, "move", target)

    def send(self, receiver: Name, message: str, *args: object) -> None:
        self.port.output("courier", receiver, message, *args)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--fault", choices=FAULTS, help="; ".join(f"{name}: {what}" for name, what in FAULTS.items()))
    fault = parser.parse_args().fault
    serve(lambda port: Platform(port, fault))


if __name__ == "__main__":
    main()
