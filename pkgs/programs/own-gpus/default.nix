# Shell code with which a program sees only the GPUs that it has kernels for. It looks at each start,
# since the GPUs' order can change with a reboot.
{ lib, runtimeShell }:
targets:
let
  table = import ../../../nix/lib/gpu-table.nix;
  gpus = lib.unique (
    targets ++ lib.filter (gpu: lib.elem (table.genericOf gpu) targets) table.targets
  );
  commandFor = gpus: "${runtimeShell} ${./own-gpus.sh} ${toString gpus}";
  command = commandFor gpus;

  # For each of those GPUs, the others that run its code.
  related = lib.groupBy table.relativeOf (
    lib.filter (gpu: lib.elem (table.relativeOf gpu) gpus) (lib.subtractLists gpus table.targets)
  );
  versionOf = gpu: lib.concatStringsSep "." (lib.match "gfx([0-9]+)([0-9])([0-9])" gpu);
  # The override holds for all GPUs that a process sees, so it is only for a machine with none of our own.
  tryRelated = lib.optionalString (related != { }) (
    "ownGpus=$(${command} 2>/dev/null) ||\n"
    + lib.concatMapAttrsStringSep "" (gpu: others: ''
      { ownGpus=$(${commandFor others} 2>/dev/null) && export HSA_OVERRIDE_GFX_VERSION=${versionOf gpu}; } ||
    '') related
  );
  filterOr = otherwise: ''
    ${tryRelated}ownGpus=$(${command}) || ${otherwise}
    if [[ -n $ownGpus ]]; then export ROCR_VISIBLE_DEVICES=$ownGpus; fi
  '';
in
{
  inherit command;
  # For a shell, which is of use without a GPU too.
  filter = filterOr "true";
  # For a launcher. It ends where the program would fall back to the CPU, unless the arguments only ask a question.
  require = ''
    if [[ ! " $* " =~ \ (-h|--help|--usage|--version|--completion-bash)\  ]]; then
    ${filterOr "exit 1"}fi
  '';
}
