def allot(world):
    """Half of an unused quota, up to 15 units, carries over."""
    per_share = world.reservoir * 3 // 4 // SHARES
    for name, farm in world.farms.items():
        carried = min(farm.quota // 2, 15)
        farm.quota = carried + per_share * working_shares(world, name)
