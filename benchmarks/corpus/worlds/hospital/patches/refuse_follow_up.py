class World(Record):
    staff: dict[str, Staff] = {}
    wards: dict[str, Ward] = {}
    patients: dict[int, Patient] = {}
    waiting: list[int] = []
    referrals: Count = 0
    departed: Count = 0
    reserve: Count = 100
    granted: Count = 220
    spent: Count = 0
    reviews: dict[int, int] = {}


@action
def second_opinion(world, ctx, patient: int):
    """Book a review of a waiting patient in six days."""
    require(has_role(world, ctx.actor, "doctor"), "doctors only")
    require(patient in world.waiting, "not waiting")
    world.reviews[patient] = ctx.tick + 6


@rule
def hold_reviews(world, ctx):
    """A review raises the urgency of the case."""
    for pid, due in list(world.reviews.items()):
        if due <= ctx.tick:
            world.patients[pid].urgency = min(3, world.patients[pid].urgency + 1)
            del world.reviews[pid]
