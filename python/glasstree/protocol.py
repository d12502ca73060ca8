"""Decodes requests and encodes replies. docs/bridge.md specifies the protocol."""

import math
import secrets
from collections.abc import Callable, Collection
from contextlib import closing, suppress

import msgpack

from glasstree import checks, masks, processes, tasks, user_modules
from glasstree.errors import InputError, RunError, describe
from glasstree.isolated import IsolatedVector, Pool
from glasstree.messages import Message, count, field, tensor
from glasstree.teacher_service import TeacherService
from glasstree.vector import Vector, VectorSpec

VERSION = 1
MAX_MESSAGE_BYTES = 64 << 20
MAX_SLOTS = 4096
MAX_OPEN_SLOTS = 1 << 16
MAX_PROCESSES = 512
MAX_OPEN_CHECKS = 64
MAX_ID_LENGTH = 4000


class Service:
    """Holds the open vectorized environments, and handles requests on them."""

    def __init__(
        self,
        allowed: Collection[str],
        launcher: processes.Launcher,
        *,
        private: bool,
        teacher: str = "",
        vecnormalize: str = "",
    ) -> None:
        self.allowed = frozenset(allowed)
        self.launcher, self.pool = launcher, Pool(launcher)
        self.private = private
        self.teaching = TeacherService(teacher, vecnormalize, allowed)
        self.vectors: dict[int, Vector | IsolatedVector] = {}
        self.checks: dict[int, processes.Child] = {}
        self.owners: dict[int, int] = {}  # the connection that opened each vector and check
        self.operations: dict[str, Callable[[Message], Message]] = {
            "describe": self._describe,
            "check": self._check,
            "open": self._open,
            "reset": self._reset,
            "step": self._step,
            "close": self._close,
            "teacher": self.teaching.open,
            "ask": self.teaching.ask,
        }

    def answer(self, frames: list[bytes], connection: int = 0) -> bytes:
        """Handles one request. It never raises: any error becomes the reply."""
        try:
            request = self._parse(frames)
            reply = self.operations[request["op"]](request)
        except InputError as error:
            reply = {"error": str(error), "kind": "input"}
        except RunError as error:
            reply = {"error": str(error), "kind": "failure"}
        except Exception as error:
            reply = {"error": f"the server raised {describe(error)}", "kind": "failure"}
        handles = (*self.vectors, *self.checks)
        self.owners = {handle: self.owners.get(handle, connection) for handle in handles}
        packed: bytes = msgpack.packb(reply, unicode_errors="replace")
        return packed

    def release(self, connection: int) -> None:
        """Closes what a connection has left open."""
        for handle in [handle for handle, owner in self.owners.items() if owner == connection]:
            del self.owners[handle]
            if handle in self.checks:
                processes.stop([self.checks.pop(handle)])
            else:
                with suppress(Exception, SystemExit):  # There is nobody to tell.
                    self._close_vector(handle)

    def close(self) -> None:
        while self.vectors:
            self.vectors.popitem()[1].close()
        self.pool.close()
        processes.stop(list(self.checks.values()))

    def _parse(self, frames: list[bytes]) -> Message:
        try:
            (frame,) = frames
            request = msgpack.unpackb(frame, max_array_len=1024, max_map_len=1024)
        except (ValueError, msgpack.UnpackException):
            request = None
        if not isinstance(request, dict):
            raise InputError("a request must be one frame that holds one MessagePack map")
        if field(request, "protocol", int) != VERSION:
            raise InputError(
                f"the client speaks protocol {request['protocol']}, and this server {VERSION}; "
                "install the same glasstree on both sides"
            )
        if field(request, "op", str) not in self.operations:
            raise InputError(f'the request\'s "op" must be one of {", ".join(self.operations)}')
        return request

    def _env_id(self, request: Message) -> str:
        """Returns the request's environment id, after checking its keyword arguments.

        An argument can name a file or a module, so a shared server accepts only those in --allow.
        """
        env_id = field(request, "env", str)
        if len(env_id) > MAX_ID_LENGTH:
            raise InputError(f"a task's id may have {MAX_ID_LENGTH} characters; shorten --env-arg")
        if self.private:
            return env_id
        for name in tasks.split_id(env_id)[1]:
            if name != "max_episode_steps" and f"{name}=" not in self.allowed:
                raise InputError(f"this server may not pass {name}; start it with --allow {name}=")
        return env_id

    def _start_check(self, env_id: str) -> int:
        if len(self.checks) >= MAX_OPEN_CHECKS:  # the client of the oldest has gone
            processes.stop([self.checks.pop(next(iter(self.checks)))])
        handle = secrets.randbits(53)
        self.checks[handle] = self.launcher.start(checks.run, env_id, self.allowed)
        return handle

    def _describe(self, request: Message) -> Message:
        env_id = self._env_id(request)
        reply: Message = {"protocol": VERSION}
        if count(request, "check"):
            reply["check"] = self._start_check(env_id)
        with closing(tasks.make(env_id, self.allowed)) as env:
            reply |= tasks.describe_task(env_id, env)
            if reply["actions"]["kind"] == "discrete":
                with suppress(Exception, SystemExit):  # the client's own reset will report it
                    reply["action_masks"] = int(masks.are_usable(env, env.reset(seed=0)[1]))
        if self.private and "check" in reply:
            reply["sources"] = user_modules.loaded()
        return reply

    def _check(self, request: Message) -> Message:
        """Waits for the next findings of a check, or for its end."""
        handle = field(request, "check", int)
        if handle not in self.checks:
            raise RunError("the server has no such check; run again")
        try:
            return {"done": 0, **self.checks[handle].receive()}
        except EOFError:
            processes.stop([self.checks.pop(handle)])
            return {"done": 1}

    def _open_isolated(self, spec: VectorSpec, slots: int) -> IsolatedVector:
        isolated = [
            vector for vector in self.vectors.values() if isinstance(vector, IsolatedVector)
        ]
        if slots + sum(vector.slots for vector in isolated) > MAX_PROCESSES:
            raise InputError(
                f"{spec.env_id} needs a process for each environment, and a server starts up to "
                f"{MAX_PROCESSES}; lower --envs"
            )
        return IsolatedVector(spec, slots, self.pool)

    def _close_vector(self, handle: int) -> None:
        self.vectors.pop(handle).close()
        if not self.private:  # its client may never come back
            self.pool.close()

    def _open(self, request: Message) -> Message:
        env_id, slots = self._env_id(request), field(request, "slots", int)
        if not 1 <= slots <= MAX_SLOTS:
            raise InputError(f'the request\'s "slots" must be from 1 to {MAX_SLOTS}')
        if slots + sum(vector.slots for vector in self.vectors.values()) > MAX_OPEN_SLOTS:
            raise RunError(f"the server holds its {MAX_OPEN_SLOTS} environments; start another")
        handle = secrets.randbits(53)
        spec = VectorSpec(
            env_id=env_id,
            allowed=self.allowed,
            masked=bool(count(request, "action_masks")),
            safety_limit=count(request, "safety_limit"),
        )
        if count(request, "isolate"):
            self.vectors[handle] = self._open_isolated(spec, slots)
        else:
            self.vectors[handle] = Vector(spec, slots)
        return {"vector": handle}

    def _vector(self, request: Message) -> Vector | IsolatedVector:
        vector = self.vectors.get(field(request, "vector", int))
        if vector is None:
            raise RunError(
                "the server has no such vector: it was closed, or its client had left; run again"
            )
        return vector

    def _reset(self, request: Message) -> Message:
        vector = self._vector(request)
        return vector.reset(tensor(request, "seeds", "<i8", vector.slots))

    def _step(self, request: Message) -> Message:
        vector = self._vector(request)
        actions = tensor(request, "actions", "<f4", vector.slots * vector.action_width)
        seeds = tensor(request, "seeds", "<i8", vector.slots)
        if not math.isfinite(sum(actions.tolist())):  # a NaN can hang a physics engine
            raise InputError('the request\'s "actions" must be finite')
        return vector.step(actions, seeds)

    def _close(self, request: Message) -> Message:
        self._vector(request)
        self._close_vector(request["vector"])
        return {}
