final: _prev: {
  clr = final.callPackage ./clr { };
  half = final.callPackage ./half { };
  runtime = final.callPackage ./runtime { };
}
