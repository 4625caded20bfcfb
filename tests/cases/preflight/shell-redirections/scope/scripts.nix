{
  beside-arguments = ''
    substituteInPlace a.txt --replace-fail one x >/dev/null 2>&1
    substituteInPlace a.txt --replace-fail two x 2>log </dev/null
    substituteInPlace a.txt --replace-fail three x &>log
    substituteInPlace a.txt --replace-fail four 1 >log
  '';

  both-streams = ''
    echo new &>made.txt
    substituteInPlace made.txt --replace-fail new x
  '';

  by-a-group = ''
    { echo new; } >made.txt
    substituteInPlace made.txt --replace-fail new x
  '';

  only-read = ''
    cat <a.txt >&2
    substituteInPlace a.txt --replace-fail absent x
  '';

  written = ''
    echo new >made.txt
    echo more >> b.txt
    : >|forced.txt
    substituteInPlace made.txt b.txt forced.txt a.txt --replace-fail new x
  '';
}
