{
  ansi-c = ''
    substituteInPlace a.txt --replace-fail $'one\ntwo' x --replace-fail $'tab\there' x --replace-fail $'it\'s' x --replace-fail $'back\\slash' x
    substituteInPlace a.txt --replace-fail $'\x73ix' x
  '';

  bare = ''
    substituteInPlace with\ space.txt --replace-fail o"n"'e' x
    substituteInPlace a.txt --replace-fail two\ words x --replace-fail \$HOME x --replace-fail back\\slash x --replace-fail 100$ x
    "substituteInPlace" a.txt --replace-fail three ""
    substituteInPlace a.txt --replace-fail "" x
  '';

  comments = ''
    # substituteInPlace a.txt --replace-fail commented x
    substituteInPlace a.txt --replace-fail a#b x # --replace-fail trailing x
    # It's a comment with one quote, and a backslash. \
    substituteInPlace a.txt --replace-fail one x
  '';

  double = ''
    substituteInPlace "with space.txt" --replace-fail one x
    substituteInPlace a.txt --replace-fail "say \"hi\"" x --replace-fail "\$HOME" x --replace-fail "\`date\`" x --replace-fail "back\slash" x
    substituteInPlace a.txt --replace-fail "it's" x --replace-fail "100$" x --replace-fail "Größe" "back\\slash" --replace-fail 'back\slash' x
  '';

  lines = ''
    substituteInPlace a.txt \
      --replace-fail "one"'
    two' "\$new" \
      --replace-fail '$new' x --replace-fail "thr\
    ee" x --replace-fail fo\
    ur x
  '';

  single = ''
    substituteInPlace a.txt --replace-fail 'two words' x --replace-fail '$HOME' x --replace-fail '${"$"}{HOME}' x --replace-fail '`date`' x
    substituteInPlace a.txt --replace-fail 'back\slash' x --replace-fail 'it'\'''s' x --replace-fail 'a;b&c|d' x --replace-fail '<e>' x --replace-fail '(f)' x
  '';
}
