{
  brackets = ''
    substituteInPlace [ab].txt --replace-fail one x
  '';

  matching = ''
    substituteInPlace *.txt --replace-fail one x
    substituteInPlace ?.txt --replace-fail two x
    substituteInPlace bin/*/c.txt --replace-fail deep x
    substituteInPlace bin/*.in --replace-fail /bin/sh x
    patchShebangs --build bin/*.in bin tools
  '';

  mixed = ''
    substituteInPlace {a,b}.t* --replace-fail one x
    substituteInPlace "bin"/r*.in --replace-fail /bin/sh x
  '';

  not-matching = ''
    substituteInPlace *.md --replace-fail one x
    substituteInPlace "*.txt" --replace-fail one x
    substituteInPlace \*.txt --replace-fail one x
    substituteInPlace a.txt --replace-fail '*' x
  '';

  tilde = ''
    substituteInPlace ~/a.txt --replace-fail one x
  '';
}
