int small_ck_version() { return 1; }
