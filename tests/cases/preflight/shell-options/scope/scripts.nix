{
  folder = ''
    substituteInPlace bin --replace-fail one x
  '';

  modes = ''
    substituteInPlace a.txt --replace one x --replace-warn two x --replace-quiet three x
    substituteInPlace a.txt --replace gone x --replace-warn gone x --replace-quiet never x --replace-fail fives x
  '';

  not-followed = ''
    substituteInPlace a.txt
    substituteInPlace a.txt --replace-fail one
    substituteInPlace a.txt --unknown one x
  '';

  variables = ''
    substituteInPlace a.txt --subst-var name --subst-var-by other value --subst-var gone --replace-fail value x
  '';
}
