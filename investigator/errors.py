"""The one root exception."""


class InvestigatorError(Exception):
    """A bad call or bad input. C++ that cannot be decided is a recorded unknown, never one of these.

    `code` is stable and kebab-case. `message` says what failed, where, and what to do next.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"error[{self.code}]: {self.message}"
