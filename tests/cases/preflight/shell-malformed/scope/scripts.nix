{
  open-heredoc = ''
    substituteInPlace a.txt --replace-fail one x
    cat <<END
    substituteInPlace a.txt --replace-fail two x
  '';

  open-if = ''
    substituteInPlace a.txt --replace-fail one x
    if true; then
      substituteInPlace a.txt --replace-fail two x
  '';

  open-quote = ''
    substituteInPlace a.txt --replace-fail one x
    substituteInPlace a.txt --replace-fail "two x
  '';

  open-substitution = ''
    substituteInPlace a.txt --replace-fail one x
    echo $(date
    substituteInPlace a.txt --replace-fail two x
  '';

  stray-closers = ''
    fi
    )
    substituteInPlace a.txt --replace-fail one x
  '';
}
