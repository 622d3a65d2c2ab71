"""`worldcode.lang` tells editors and type checkers the truth about what the VM binds."""

import inspect

import pytest

import worldcode.lang as lang
from worldcode.kernel import handles, policies, writing_context
from worldcode.kernel.artifacts import kinds
from worldcode.kernel.definitions import SIGNATURES
from worldcode.kernel.gate import examples
from worldcode.kernel.language import LANGUAGE
from worldcode_vm.runtime.random import Random


def members(*kinds):
    names = {name for kind in kinds for name in (*dir(kind), *getattr(kind, "__annotations__", ()))}
    return {name for name in names if name[0] != "_"}


def arguments(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize("name", ["act", "fact", "goal", "require", "ruling"])
def test_functions_have_the_same_arguments(name):
    assert arguments(getattr(lang, name)) == arguments(LANGUAGE[name])


def test_the_names_are_the_same():
    assert set(lang.__all__) == {*LANGUAGE, *SIGNATURES, "protected"}


@pytest.mark.parametrize(
    ("declared", "real"),
    [
        (lang.Context, (writing_context.WritingContext, policies.PolicyContext)),
        (lang.Sim, (examples.Sim,)),
        (lang.Random, (Random,)),
        (lang.Outcome, (handles.Outcome,)),
        (lang.Proposal, (handles.Proposal,)),
        (lang.Machine, (kinds.Machine,)),
        (lang.Ruling, (handles.Ruling,)),
    ],
)
def test_members_and_their_arguments_are_the_same(declared, real):
    assert members(declared) == members(*real)
    for name, method in inspect.getmembers(declared, inspect.isfunction):
        assert name[0] == "_" or arguments(method) == arguments(getattr(real[0], name))
