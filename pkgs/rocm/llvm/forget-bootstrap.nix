# Keeps the compilers that built a member out of its closure, and so out of the toolchain's.
{ removeReferencesTo, bootstrapCompilers }:

member:
member.overrideAttrs (old: {
  nativeBuildInputs = old.nativeBuildInputs ++ [ removeReferencesTo ];
  postFixup = toString (old.postFixup or "") + ''

    for output in $(getAllOutputNames); do
      find "''${!output}" -type f -exec remove-references-to ${
        toString (map (path: "-t ${path}") bootstrapCompilers)
      } {} +
    done
  '';
  disallowedReferences = bootstrapCompilers;
  # Debug information would name their headers.
  separateDebugInfo = false;
})
