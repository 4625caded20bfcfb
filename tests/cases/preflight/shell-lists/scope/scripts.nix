{
  after-a-test = ''
    [ -f a.txt ] && substituteInPlace a.txt --replace-fail bracket x && substituteInPlace a.txt --replace-fail chained x
    [[ -f a.txt && -f b.txt ]] && substituteInPlace a.txt --replace-fail brackets x
    test -f a.txt && substituteInPlace a.txt --replace-fail test x
    grep -q one a.txt && substituteInPlace a.txt --replace-fail grep x
    substituteInPlace a.txt --replace-fail one x
  '';

  and-then = ''
    mkdir made && substituteInPlace a.txt --replace-fail one x &&
      substituteInPlace a.txt --replace-fail two x
  '';

  or-else = ''
    substituteInPlace a.txt --replace-fail left x || true
    false || substituteInPlace a.txt --replace-fail right x && substituteInPlace a.txt --replace-fail chained x
    substituteInPlace a.txt --replace-fail one x
  '';

  over-lines = ''
    true ||
      substituteInPlace a.txt --replace-fail after-or x
    [ -f gone ] &&
      substituteInPlace a.txt --replace-fail after-test x
  '';

  pipeline = ''
    substituteInPlace a.txt --replace-fail one x | cat
    echo | substituteInPlace a.txt --replace-fail two x
    substituteInPlace a.txt --replace-fail three x &
    wait
  '';

  prefixed = ''
    LC_ALL=C substituteInPlace a.txt --replace-fail assigned x
    ! substituteInPlace a.txt --replace-fail negated x
    time substituteInPlace a.txt --replace-fail timed x
    substituteInPlace a.txt --replace-fail one x
  '';

  sequence = ''
    substituteInPlace a.txt --replace-fail one x; substituteInPlace a.txt --replace-fail two x
  '';
}
