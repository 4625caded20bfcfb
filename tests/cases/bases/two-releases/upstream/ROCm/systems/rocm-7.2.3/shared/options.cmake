option(SHARED)
