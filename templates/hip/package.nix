{
  stdenv,
  cmake,
  rocm-sdk,
}:

stdenv.mkDerivation {
  name = "hello-hip";
  src = ./.;
  nativeBuildInputs = [
    cmake
    rocm-sdk
  ];
}
