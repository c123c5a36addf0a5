"""The program under test. It knows nothing of rpoo."""

CODE = "4711"


class Lock:
    """After two wrong codes in a row, it takes none until it is reset."""

    def __init__(self) -> None:
        self.misses = 0

    def enter(self, code: str) -> str:
        if self.misses == 2:
            self.misses = 0  # The fault: delete this line
            return "blocked"
        self.misses = 0 if code == CODE else self.misses + 1
        return "denied" if self.misses else "opened"

    def reset(self) -> None:
        self.misses = 0
