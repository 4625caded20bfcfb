# Those on which the checks compute, if an emulator is named.
[
  "gfx1100"
  "gfx1151"
  "gfx1201"
]
