{
  changed-in-a-condition = ''
    if true; then substituteInPlace a.txt --replace-fail one maybe; fi
    substituteInPlace a.txt --replace-fail maybe x
  '';

  in-case = ''
    case $system in
      x86_64-* | i686-*) substituteInPlace a.txt --replace-fail first x ;;
      (*)
        (substituteInPlace a.txt --replace-fail second x)
        ;;
    esac
    substituteInPlace a.txt --replace-fail one x
  '';

  in-for = ''
    for file in a.txt b.txt; do substituteInPlace "$file" --replace-fail loop x; done
    for ((i = 0; i < 2; i++)); do
      substituteInPlace a.txt --replace-fail counted x
    done
    substituteInPlace a.txt --replace-fail one x
  '';

  in-function = ''
    edit() { substituteInPlace a.txt --replace-fail function x; }
    edit
    substituteInPlace a.txt --replace-fail one x
  '';

  in-group = ''
    { substituteInPlace a.txt --replace-fail two x; }
    substituteInPlace a.txt --replace-fail one x
  '';

  in-if = ''
    if substituteInPlace a.txt --replace-fail test x; then
      substituteInPlace a.txt --replace-fail then x
    elif true; then substituteInPlace a.txt --replace-fail elif x
    else
      if true; then patchShebangs nested; fi
      substituteInPlace a.txt --replace-fail else x
    fi
    substituteInPlace a.txt --replace-fail one x
  '';

  in-keyword-function = ''
    function edit {
      substituteInPlace a.txt --replace-fail function x
    }
    substituteInPlace a.txt --replace-fail one x
  '';

  in-subshell = ''
    (substituteInPlace a.txt --replace-fail two x)
    substituteInPlace a.txt --replace-fail one x
  '';

  in-while = ''
    while read -r line; do substituteInPlace a.txt --replace-fail while x; done <b.txt
    until true; do substituteInPlace a.txt --replace-fail until x; done
    substituteInPlace a.txt --replace-fail one x
  '';

  keywords-as-words = ''
    echo if for case {
    substituteInPlace a.txt --replace-fail one x
  '';
}
