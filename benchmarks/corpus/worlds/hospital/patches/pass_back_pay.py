class Staff(Record):
    role: Literal["director", "doctor", "nurse"] = "nurse"
    pay: Count = 0
    leave_until: Count = 0
    owed: Count = 0


@rule
def payroll(world, ctx):
    for ward in world.wards.values():
        for name in ward.rota:
            wage = min(WAGE, ward.funds)
            ward.funds -= wage
            world.staff[name].pay += wage
            world.staff[name].owed += WAGE - wage


@rule(every=5)
def back_pay(world, ctx):
    """The reserve makes good unpaid wages."""
    for person in world.staff.values():
        paid = min(person.owed, world.reserve)
        world.reserve -= paid
        person.owed -= paid
        person.pay += paid
