{ bash }:
{
  folder = ''
    cp -r ${bash}/share/. bin
    substituteInPlace bin/new.txt gone.txt --replace-fail new x
  '';

  harmless = ''
    chmod +x a.txt
    export FILE=a.txt
    name=a.txt
    substituteInPlace a.txt --replace-fail row x
  '';

  output = ''
    mkdir "$out/bin"
    substituteInPlace a.txt --replace-fail row x
  '';

  outside = ''
    ${bash}/bin/prepare
    substituteInPlace a.txt --replace-fail row x
  '';

  pattern = ''
    sed -i s/sh/bash/ bin/*.in
    substituteInPlace bin/run.in a.txt --replace-fail bash x
  '';

  sed = ''
    sed -i s/one/row/ a.txt
    substituteInPlace a.txt b.txt --replace-fail row x
    substituteInPlace a.txt --replace-fail two x
  '';

  variable = ''
    sed -i s/one/row/ "$file"
    substituteInPlace a.txt --replace-fail row x
  '';
}
