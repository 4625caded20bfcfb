# The library, headers, cmake files and clients for every target, without Tensile's kernels.
# Level 1 and 2 routines are device code inside librocblas.so, so it cannot be built for one target.
lib: base:
let
  # Linking needs none of hipBLASLt's kernels, so this build does not wait for them.
  linkedJoins = lib.filter (hipblaslt: hipblaslt ? host) [ base.linkedHipblaslt ];
  linkedHost = lib.optionalAttrs (linkedJoins != [ ]) { hipblaslt = base.linkedHipblaslt.host; };
in
(base.override linkedHost).overrideAttrs (old: {
  pname = "${old.pname}-host";
  env = old.env // {
    TENSILE_SKIP_LIBRARY = "1";
    # A run path would end up inside compressed GPU code, where the join cannot replace it.
    NIX_NO_SELF_RPATH = "1";
  };
  cmakeFlags = old.cmakeFlags ++ [ "-DCMAKE_PROJECT_INCLUDE=${./without-kernels.cmake}" ];
  passthru = old.passthru // {
    inherit linkedJoins;
  };
})
