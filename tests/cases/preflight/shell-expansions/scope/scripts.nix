{ bash }:
{
  arrays = ''
    flags=(a b)
    flags+=("c d")
    substituteInPlace a.txt --replace-fail one x
    substituteInPlace a.txt "''${flags[@]}"
  '';

  in-path = ''
    substituteInPlace $(touch "$MARKER") --replace-fail computed x
    substituteInPlace "$out/a.txt" ''${dev}/a.txt ${bash}/a.txt /etc/a.txt --replace-fail one x
    patchShebangs "$folder"
  '';

  in-replacement = ''
    substituteInPlace a.txt --replace-fail one "$(command -v bash)" --replace-fail two ${bash}/bin/sh --replace-fail /bin/sh x
  '';

  in-text = ''
    substituteInPlace a.txt --replace-fail "$variable" x --replace-fail "a ''${variable:-b c} d" x --replace-fail $1 x --replace-fail "$@" x
    substituteInPlace a.txt --replace-fail "$(echo ")" "$(echo two)")" x --replace-fail `echo one` x --replace-fail $((1 + (2))) x
    substituteInPlace a.txt --replace-fail ${bash}/bin x --replace-fail one x
  '';

  process-substitution = ''
    diff <(cat a.txt) <(cat b.txt)
    substituteInPlace a.txt --replace-fail one x
  '';

  substituted-commands = ''
    value=$(substituteInPlace a.txt --replace-fail inner x)
    echo "$(substituteInPlace a.txt --replace-fail quoted x)"
    substituteInPlace a.txt --replace-fail one x
  '';
}
