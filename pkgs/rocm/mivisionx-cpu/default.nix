# Takes the arguments of mivisionx too.
{ mivisionx, rpp-cpu, ... }@arguments:

mivisionx.override (
  {
    rpp = rpp-cpu;
    useCPU = true;
  }
  // removeAttrs arguments [
    "mivisionx"
    "rpp-cpu"
  ]
)
