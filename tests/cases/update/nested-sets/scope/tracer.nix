{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "tracer";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "tracer";
    tag = "rocm-${finalAttrs.version}";
    hash = "sha256-LZQa/hATsKaUAkg7RepQX4kXM+j5wGtqp1gz3D/+VLU=";
  };
})
