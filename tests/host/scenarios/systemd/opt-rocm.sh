# shellcheck shell=bash
# hardware.rocm.optRocm deletes nothing, and replaces only its own link.

mkdir /opt/rocm
echo mine >/opt/rocm/file
switchTo opt-rocm
is opt-rocm failed
eventually journalctl --quiet --unit opt-rocm --grep '/opt/rocm exists, .* left as it is'
switchTo nothing
test "$(ls /opt/rocm)" = file

mv /opt/rocm /opt/rocm-7
for target in /opt/rocm-7 /nowhere /nix/store/00000000000000000000000000000000-rocm-combined; do
  ln -sfT $target /opt/rocm
  switchTo opt-rocm
  is opt-rocm failed
  switchTo nothing
  test "$(readlink /opt/rocm) $(ls /opt/rocm-7)" = "$target file"
done

# As a rule of tmpfiles left it, whose SDK has been collected since.
ln -sfT /nix/store/00000000000000000000000000000000-rocm-sdk-gfx1151-10.0.0 /opt/rocm
switchTo opt-rocm
test -d /opt/rocm/lib/rocblas/library/gfx1151
switchTo opt-rocm-later
test -d /opt/rocm/lib/rocblas/library/gfx1100
switchTo nothing
test "$(ls /opt)" = rocm-7
