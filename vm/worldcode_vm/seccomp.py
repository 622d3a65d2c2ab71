"""The system calls left to a worker, as a seccomp filter in classic BPF.

This module only builds the filter; `containment` installs it. Any call not listed fails with EPERM.
"""

import struct
from typing import NamedTuple


class Architecture(NamedTuple):
    """What the filter must know of a kind of CPU."""

    audit_id: int
    column: int  # Its place in each pair of call numbers below.
    seccomp_call: int


ARCHITECTURES = {"x86_64": Architecture(0xC000003E, 0, 317), "aarch64": Architecture(0xC00000B7, 1, 277)}

_NUMBERS = {
    "read": (0, 63),
    "write": (1, 64),
    "brk": (12, 214),
    "mmap": (9, 222),
    "munmap": (11, 215),
    "mremap": (25, 216),
    "mprotect": (10, 226),
    "madvise": (28, 233),
    "readv": (19, 65),
    "writev": (20, 66),
    "close": (3, 57),
    "futex": (202, 98),
    "clock_gettime": (228, 113),
    "gettimeofday": (96, 169),
    "getrusage": (98, 165),
    "prlimit64": (302, 261),
    "getrandom": (318, 278),  # random.Random() draws a seed even if it is then given another.
    "getpid": (39, 172),
    "gettid": (186, 178),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "sigaltstack": (131, 132),
    "restart_syscall": (219, 128),
    "exit": (60, 93),
    "exit_group": (231, 94),
}

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _EPERM, _KILL = 0x7FFF0000, 0x00050001, 0x80000000
_NUMBER_OFFSET, _ARCHITECTURE_OFFSET, _ARGUMENTS_OFFSET = 0, 4, 16
_X32_BIT = 0x40000000
_PROT_EXEC, _MADV_DONTNEED, _RLIMIT_CPU = 4, 4, 0

INSTRUCTION = struct.Struct("<HBBI")


def _instruction(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return INSTRUCTION.pack(code, skip_if_true, skip_if_false, value)


def _return_if(test: int, value: int, verdict: int) -> list[bytes]:
    return [_instruction(test, value, skip_if_false=1), _instruction(_RETURN, verdict)]


def _return_unless(test: int, value: int, verdict: int) -> list[bytes]:
    return [_instruction(test, value, skip_if_true=1), _instruction(_RETURN, verdict)]


def _argument(index: int) -> bytes:
    """Loads the low 32 bits, which are all that the kernel reads of the ints checked here."""
    return _instruction(_LOAD, _ARGUMENTS_OFFSET + 8 * index)


def build_filter(architecture: Architecture, lifeline: int | None) -> bytes:
    """The filter's instructions. `lifeline` is a descriptor that the process may not close."""
    no_new_code = [_argument(2), *_return_if(_IF_ANY_BIT, _PROT_EXEC, _EPERM)]
    conditions = {
        "mmap": no_new_code,
        "mprotect": no_new_code,
        "madvise": [_argument(2), *_return_unless(_IF_EQUAL, _MADV_DONTNEED, _EPERM)],
        # The CPU limit of this process (pid 0), and no other limit or process.
        "prlimit64": [
            _argument(0),
            *_return_unless(_IF_EQUAL, 0, _EPERM),
            _argument(1),
            *_return_unless(_IF_EQUAL, _RLIMIT_CPU, _EPERM),
        ],
        # Closing the lifeline would let the worker outlive its host.
        "close": [] if lifeline is None else [_argument(0), *_return_if(_IF_EQUAL, lifeline, _EPERM)],
    }
    # Another calling convention numbers its calls differently, and Python never uses one.
    program = [
        _instruction(_LOAD, _ARCHITECTURE_OFFSET),
        *_return_unless(_IF_EQUAL, architecture.audit_id, _KILL),
        _instruction(_LOAD, _NUMBER_OFFSET),
        *_return_if(_IF_AT_LEAST, _X32_BIT, _EPERM),
    ]
    for name, numbers in _NUMBERS.items():
        body = [*conditions.get(name, []), _instruction(_RETURN, _ALLOW)]
        program += [_instruction(_IF_EQUAL, numbers[architecture.column], skip_if_false=len(body)), *body]
    return b"".join([*program, _instruction(_RETURN, _EPERM)])
