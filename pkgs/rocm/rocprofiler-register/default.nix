{
  stdenv,
  mkRocmPackage,
  fmt,
  glog,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocprofiler-register";

  buildInputs = [
    fmt
    glog
  ];

  cmakeOptions = {
    # These two would be cloned as submodules.
    ROCPROFILER_REGISTER_BUILD_FMT = false;
    ROCPROFILER_REGISTER_BUILD_GLOG = false;
    ROCPROFILER_REGISTER_BUILD_SAMPLES = false;
    ROCPROFILER_REGISTER_BUILD_TESTS = false;
  };

  meta.description = "Lets profilers attach to ROCm's runtimes";
}
