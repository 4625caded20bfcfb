# A scope for the recipes that put clr's version into a file name or a backend's name.
# ROCm 10 carries on the HIP 7 of ROCm 7.2, so those names are still the ones of 7.2.
scope:
scope
// {
  clr = scope.clr // {
    version = "7.2";
  };
}
