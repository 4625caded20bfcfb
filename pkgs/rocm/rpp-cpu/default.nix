# Takes the arguments of rpp too.
{ rpp, ... }@arguments:

rpp.override ({ useCPU = true; } // removeAttrs arguments [ "rpp" ])
