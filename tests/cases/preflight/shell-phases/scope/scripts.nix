{
  order = {
    postUnpack = ''
      substituteInPlace source/a.txt --replace-fail one unpacked
    '';
    prePatch = ''
      substituteInPlace a.txt --replace-fail unpacked first
    '';
    postPatch = ''
      substituteInPlace a.txt --replace-fail first second
      cd bin
    '';
    preConfigure = ''
      substituteInPlace ../a.txt --replace-fail second third
    '';
    preBuild = ''
      substituteInPlace a.txt --replace-fail third x
      patchShebangs bin
    '';
    postInstall = ''
      substituteInPlace $out/x --replace-fail installed x
    '';
  };
}
