# shellcheck shell=bash disable=SC2154 # Nix sets debianPackages, subfolder and out, and stdenv outputInclude.
# Copies the files of $debianPackages, as installed in $debianRoot, into a package, laid out as nixpkgs does.

usr=${debianRoot:-/debian-whole}/usr
multiarch=x86_64-linux-gnu

filesOf() {
  local lists=("$usr/../var/lib/dpkg/info/$1"{,:*}.list) file
  grep --no-messages --no-filename --only-matching --perl-regexp '^/usr/\K(?!share/(doc|man|lintian)/).*' "${lists[@]}" |
    while read -r file; do
      if [[ $file == *.so ]]; then
        # The link for the linker is in one Debian package, and the library's other names in another.
        realpath --relative-to="$usr" "$usr/$file"
        (cd "$usr" && printf '%s\n' "$file"*)
      elif [[ -L $usr/$file || -f $usr/$file ]]; then
        echo "$file"
      fi
    done || true
}

for package in $debianPackages; do
  filesOf "$package" | grep . || { echo "Debian's $package is not installed." >&2 && exit 1; }
done >files
mkdir -p "$out"
sort --unique files | tar -C "$usr" -cf - --files-from - |
  tar -C "$out" -xf - --transform "s|/$multiarch/|/|" --transform "s|\(^[a-z]*\)/$subfolder/|\1/|"
find "$out" -xtype l -delete

# Debian's cmake and pkg-config files name /usr, or count the folders up to it.
include=${!outputInclude}/include
find "$out" -type f \( -path '*/lib/cmake/*.cmake' -o -name '*.pc' \) -exec sed --in-place --regexp-extended \
  -e "s#/$multiarch(/$subfolder)?##g" \
  -e "s#^( *)get_filename_component\((_IMPORT_PREFIX|PACKAGE_PREFIX_DIR) .*#\1set(\2 $out)#" \
  -e "s#(/usr|\\$\{(_IMPORT_PREFIX|PACKAGE_PREFIX_DIR|prefix)\})/include#$include#g" \
  -e "s#/usr\b#$out#g" \
  -e '/^Requires.private:/d' {} +
