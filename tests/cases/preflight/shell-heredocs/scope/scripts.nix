{
  here-string = ''
    grep one <<<"one"
    substituteInPlace a.txt --replace-fail one x
  '';

  indented-end = ''
    cat <<END
      END
    substituteInPlace a.txt --replace-fail body x
    END
    substituteInPlace a.txt --replace-fail one x
  '';

  plain = ''
    cat >made.txt <<END
    substituteInPlace a.txt --replace-fail body x
    it's not code
    END
    substituteInPlace made.txt --replace-fail body x
    substituteInPlace a.txt --replace-fail one x
  '';

  quoted = ''
    cat <<'END' >made.txt
    $(substituteInPlace a.txt --replace-fail body x)
    END
    substituteInPlace a.txt --replace-fail one x
  '';

  tabs = ''
    cat <<-END
    	substituteInPlace a.txt --replace-fail body x
    	END
    substituteInPlace a.txt --replace-fail one x
  '';

  two = ''
    cat <<FIRST <<SECOND; substituteInPlace a.txt --replace-fail one x
    substituteInPlace a.txt --replace-fail first x
    FIRST
    substituteInPlace a.txt --replace-fail second x
    SECOND
    substituteInPlace a.txt --replace-fail two x
  '';
}
