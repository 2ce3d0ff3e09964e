"""The error that users can put right themselves."""


class InputError(ValueError):
    """Bad input. The message is one line that names the file, the place and the remedy."""
