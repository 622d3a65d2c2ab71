import pytest


@pytest.mark.parametrize(
    ("world", "body", "secrets"),
    [
        ("town", 'world.ledger.transfer(ctx.actor, "town", 1)', ["ledger.cents"]),
        ("town", "world.residents[ctx.actor].hungry = False", []),
        ("market", 'require(world.residents[ctx.actor].cash > 0, "no")', ["cash"]),
        ("market", "world.residents[ctx.actor].hungry = False", []),
    ],
)
def test_a_review_names_the_secrets_touched_directly_or_through_a_part(start, world, body, secrets):
    proposal = start(world).propose(f"@action\ndef new(world, ctx):\n    {body}", effort=0.01)
    assert [row["secrets"] for row in proposal.to_json()["definitions"]] == [secrets]
