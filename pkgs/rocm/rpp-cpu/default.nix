{ rpp }:

rpp.override { useCPU = true; }
