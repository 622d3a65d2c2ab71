class Staff(Record):
    role: Literal["director", "doctor", "nurse"] = "nurse"
    pay: Count = 0
    leave_until: Count = 0
    home: str | None = None


@action
def take_leave(world, ctx, days: Annotated[int, Field(ge=1, le=5)]):
    """Come off the rota for some days."""
    require(has_role(world, ctx.actor, "nurse"), "nurses only")
    for name, ward in world.wards.items():
        if ctx.actor in ward.rota:
            world.staff[ctx.actor].home = name
    release(world, ctx.actor)
    world.staff[ctx.actor].leave_until = ctx.tick + days


@rule
def return_from_leave(world, ctx):
    """Nurses go back to their old ward when leave ends."""
    for name, person in world.staff.items():
        if person.home is not None and person.leave_until <= ctx.tick:
            if name not in world.wards[person.home].rota:
                world.wards[person.home].rota.append(name)
            person.home = None
