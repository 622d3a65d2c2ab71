"""Societies of LLM agents in worlds that are versioned, sandboxed Python programs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.branch import Branch
    from .api.learning import learn
    from .api.proposal import Proposal
    from .api.repository import Repository, check, init, open, verify
    from .api.rl import gym_env, parallel_env, plan, planner, record_agent, record_env
    from .studies.drafting import draft
    from .wire.errors import HistoryError, Paused, UsageError, WorldcodeError, WorldError

__all__ = [
    "Branch",
    "HistoryError",
    "Paused",
    "Proposal",
    "Repository",
    "UsageError",
    "WorldError",
    "WorldcodeError",
    "check",
    "draft",
    "gym_env",
    "init",
    "learn",
    "open",
    "parallel_env",
    "plan",
    "planner",
    "record_agent",
    "record_env",
    "verify",
]


def __getattr__(name: str) -> Any:
    """Lazy, because the worker and `worldcode --help` import this package and need none of it."""
    if name not in __all__:
        raise AttributeError(f"module 'worldcode' has no attribute {name!r}")
    home = {"Branch": "api.branch", "Proposal": "api.proposal", "draft": "studies.drafting"}.get(name, "api.repository")
    home = "api.rl" if name in ("gym_env", "parallel_env", "plan", "planner", "record_agent", "record_env") else home
    home = "api.learning" if name == "learn" else home
    return getattr(import_module(f".{'wire.errors' if name.endswith(('Error', 'Paused')) else home}", __name__), name)
