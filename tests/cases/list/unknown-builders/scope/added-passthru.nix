{ buildGoModule }:
buildGoModule (finalAttrs: {
  pname = "a";
  version = "1";
  passthru.x = 1;
  postPatch = finalAttrs.passthru.go.version;
})
