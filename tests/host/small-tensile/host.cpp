int tensile_host() { return 0; }
