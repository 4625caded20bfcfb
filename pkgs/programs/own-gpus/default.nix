# Shell code with which a program sees only the GPUs that it has kernels for. It looks at each start,
# since the GPUs' order can change with a reboot.
{ lib, runtimeShell }:
targets:
let
  table = import ../../../nix/lib/gpu-table.nix;
  gpus = lib.unique (
    targets ++ lib.filter (gpu: lib.elem (table.genericOf gpu) targets) table.targets
  );
  command = "${runtimeShell} ${./own-gpus.sh} ${toString gpus}";
  filterOr = otherwise: ''
    ownGpus=$(${command}) || ${otherwise}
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
