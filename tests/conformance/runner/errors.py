"""The one exception that run.py shows as a message instead of a traceback."""


class RunnerError(Exception):
    """Bad input, or a deqp-vk that cannot run at all."""
