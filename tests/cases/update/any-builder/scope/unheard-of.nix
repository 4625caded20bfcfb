{ makeThing, fetchFromGitHub }:
makeThing rec {
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "unheard-of";
    tag = "rocm-${version}";
    hash = "sha256-tyzYvI3gV7ANJHrXDphhQKphWwnuXhVYN4YNc8Q6fCc=";
  };
}
