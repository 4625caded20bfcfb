{ lib, rocm }:
map
  (
    arguments:
    lib.concatMap (
      flag: lib.take 1 (lib.defaultTo [ ] (lib.match "-D((USE|BUILD)_.*)=ON" flag))
    ) (rocm.rocshmem.override arguments).cmakeFlags
  )
  [
    { }
    { withMpi = false; }
    { useMpi = false; }
    {
      useReverseOffload = false;
      buildExamples = true;
    }
  ]
