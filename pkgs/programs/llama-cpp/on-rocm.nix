pkgs: import ../adapt.nix pkgs { cpuOnly = "*gguf* | *quantize* | *tokenize*"; }
