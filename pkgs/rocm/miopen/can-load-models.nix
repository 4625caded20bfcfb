# MIOpen picks kernels with neural networks, which a new frugally-deep may no longer read.
{
  pkgs,
  eigen,
  frugally-deep,
  functionalplus,
  nlohmann_json,
  miopen,
}:

pkgs.runCommandCC "miopen-can-load-models"
  {
    buildInputs = [
      frugally-deep
      functionalplus
      nlohmann_json
    ];
  }
  ''
    printf '%s\n' '#include <fdeep/fdeep.hpp>' 'int main(int, char** argv) { fdeep::load_model(argv[1]); }' >load.cpp
    "$CXX" -std=c++17 -I${eigen}/include/eigen3 load.cpp -o load
    # With no model the program is run once without one, and fails.
    find ${miopen}/share/miopen/db -name '*.model' ! -name '*metadata*' -print0 | xargs -0 -n 1 ./load
    touch "$out"
  ''
