{ mivisionx, rpp-cpu }:

mivisionx.override {
  rpp = rpp-cpu;
  useCPU = true;
}
