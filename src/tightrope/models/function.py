"""A Python function as the model, so that people can test their own application or guardrail."""

import asyncio
import contextvars
import copy
import functools
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from tightrope.models.base import Connection, Model, Reply, Request, Transient, answer
from tightrope.models.code import describe
from tightrope.models.failures import Failure
from tightrope.models.secrets import without_environment_keys
from tightrope.records import Json, digest


class FunctionModel(Model):
    is_product = True
    fixed_concurrency = 16  # A function never says "slow down", so there is nothing to adapt to.

    def __init__(self, function: Callable[..., Any], connection: Connection, name: str = "") -> None:
        inner = function
        while isinstance(inner, functools.partial):
            inner = inner.func
        named = inner if hasattr(inner, "__qualname__") else type(inner)
        super().__init__("python", name or f"{getattr(named, '__module__', 'builtins')}.{named.__qualname__}")
        connection.refuse_for_local(self.id)
        self._function, self._timeout = function, connection.timeout
        self._code = digest(describe(function))
        self._is_async = any(map(inspect.iscoroutinefunction, (inner, type(inner).__call__)))

    @property
    def setup(self) -> str:
        return self._code

    def body(self, request: Request) -> Json:
        return {"messages": request.messages}

    async def ask(self, request: Request) -> Reply:
        try:
            async with asyncio.timeout(self._timeout):
                reply = await self._call(functools.partial(self._function, copy.deepcopy(request.messages)))
        except TimeoutError:
            raise Transient(f"no answer within {self._timeout:g} s", timed_out=True) from None
        reply.dropped = ["temperature"]
        return reply

    async def _call(self, call: Callable[[], Any]) -> Reply:
        try:
            text = call() if self._is_async else await _in_thread(call)
            if inspect.isawaitable(text):
                text = await text
        except Exception as error:
            said = f"the function raised {raised(error)}"
            if fault := _passing(error, said):
                raise fault from None
            return Reply("error", detail=said)
        if not isinstance(text, str):
            return Reply("error", detail=f"the function returned {type(text).__name__}, not a string")
        return answer(text)


def raised(error: BaseException) -> str:
    return without_environment_keys(f"{type(error).__name__}: {error}")


def _passing(error: Exception, said: str) -> Transient | None:
    """What another try may get past, as the standard library, HTTP clients and providers' SDKs raise it."""
    response = getattr(error, "response", error)
    status = getattr(response, "status_code", None) or getattr(error, "status", None)
    if isinstance(status, int):
        failure = Failure(status, getattr(error, "body", None), getattr(response, "headers", None))
        return failure.transient(said) if failure.passing and not failure.out_of_quota else None
    kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
    if "Timeout" in kinds:
        return Transient(said, timed_out=True)
    return Transient(said) if "ConnectionError" in kinds or "ConnectError" in kinds else None


def _in_thread(call: Callable[[], Any]) -> "asyncio.Future[Any]":
    """On a daemon thread, since a pool's threads would keep Ctrl-C waiting for a slow function."""
    result: Future[Any] = Future()
    result.set_running_or_notify_cancel()

    def work() -> None:
        try:
            result.set_result(call())
        except (StopIteration, SystemExit) as error:  # Neither can travel through an asyncio future.
            result.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return asyncio.wrap_future(result)
