ARCHIVE_AFTER = 8


@rule(every=4)
def clear_archive(world, ctx):
    """Rejected and retracted papers leave the archive after a while."""
    for i in list(world.papers):
        p = world.papers[i]
        if p.status in ("rejected", "retracted") and ctx.tick - p.submitted >= ARCHIVE_AFTER:
            del world.papers[i]
