{
  lists = ''
    substituteInPlace {a,b,gone}.txt --replace-fail one x
    substituteInPlace a{,.gone}.txt --replace-fail two x
    patchShebangs bin/{run,stop}.in
    substituteInPlace a.txt --replace-fail {three,four}
  '';

  literal = ''
    substituteInPlace a.txt --replace-fail '{x,y}' x --replace-fail {x} x
    substituteInPlace "{a,b}.txt" --replace-fail one x
    substituteInPlace \{a,b\}.txt --replace-fail one x
  '';

  not-followed = ''
    substituteInPlace {a,b}.{txt,md} --replace-fail one x
    substituteInPlace {a,{b,c}}.txt --replace-fail two x
    substituteInPlace {a..b}.txt --replace-fail three x
  '';
}
