def release(world, name):
    for ward in world.wards.values():
        if name in ward.rota:
            needed = max(1, len(ward.inpatients) // BEDS_PER_NURSE)
            require(len(ward.rota) - 1 >= needed, "find cover first")
            ward.rota.remove(name)
