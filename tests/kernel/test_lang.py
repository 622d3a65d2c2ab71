"""`worldcode.lang` tells editors and type checkers the truth about what the VM binds."""

import inspect

import pytest

import worldcode.lang as lang
from worldcode.kernel import choosing, context, examples
from worldcode.kernel.definitions import SIGNATURES
from worldcode.kernel.program import _LANGUAGE
from worldcode_vm.runtime.random import Random


def members(*kinds):
    names = {name for kind in kinds for name in (*dir(kind), *getattr(kind, "__annotations__", ()))}
    return {name for name in names if name[0] != "_"}


def test_the_names_are_the_same():
    assert set(lang.__all__) == {*_LANGUAGE, *SIGNATURES, "protected"}


@pytest.mark.parametrize(
    ("declared", "real"),
    [
        (lang.Context, (context.WritingContext, choosing.PolicyContext)),
        (lang.Sim, (examples.Sim,)),
        (lang.Random, (Random,)),
        (lang.Outcome, (context.Outcome,)),
        (lang.Proposal, (context.Proposal,)),
    ],
)
def test_members_and_their_arguments_are_the_same(declared, real):
    def arguments(method):
        return [(p.name, p.kind, p.default) for p in inspect.signature(method).parameters.values()]

    assert members(declared) == members(*real)
    for name, method in inspect.getmembers(declared, inspect.isfunction):
        assert name[0] == "_" or arguments(method) == arguments(getattr(real[0], name))
