MinimumRequiredVersion: 5.0.0
ArchitectureName: gfx1151
