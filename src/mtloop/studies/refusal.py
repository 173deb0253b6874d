"""Why a browser's request is not carried out."""


class RefusalError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def no_such_link() -> RefusalError:
    return RefusalError(404, "This link does not work. Please ask the person who sent it for a new one.")


def out_of_step() -> RefusalError:
    return RefusalError(409, "This link has been used in another window.")
