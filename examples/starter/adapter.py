"""Connects the tester to the program. For your own program, change the three numbered parts.

A program in another language is reached from here too, with `subprocess`, `urllib.request` or `socket`.
"""

from lock import CODE, Lock
from rpoo_adapter import Action, AdapterError, Port, serve


class Adapter:
    def __init__(self, port: Port) -> None:
        self.port = port
        # 1. Start the program afresh, or reset it. If it must be stopped, do that in a method `close`.
        self.lock = Lock()

    def input(self, action: Action) -> None:
        # 2. Turn each input of the model into a call. A variant of an enum arrives as its name, such as "Red".
        match action.message, action.args:
            case "enter", [code]:
                answer = self.lock.enter(CODE if code == 1 else "0000")
                # 3. Turn each answer into an output of the model: its sender, "env", its name, and any arguments.
                self.port.output("lock", "env", answer)
            case "reset", []:
                self.lock.reset()
            case _:
                raise AdapterError(f'adapter.py has no case "{action.message}", {action.args}')


if __name__ == "__main__":
    serve(Adapter)
