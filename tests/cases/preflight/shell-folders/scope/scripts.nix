{
  back-from-unknown = ''
    pushd "$somewhere"
    substituteInPlace a.txt --replace-fail one x
    popd
    substituteInPlace a.txt --replace-fail two x
  '';

  cd = ''
    cd bin
    patchShebangs run.in
    cd deep && substituteInPlace c.txt --replace-fail deep x
    cd ../..
    substituteInPlace a.txt --replace-fail one x
  '';

  missing = ''
    cd gone
    substituteInPlace a.txt --replace-fail one x
  '';

  or-exit = ''
    cd bin || exit 1
    patchShebangs run.in
  '';

  previous = ''
    cd bin
    cd -
    substituteInPlace a.txt --replace-fail one x
  '';

  pushd = ''
    pushd bin; substituteInPlace *.in --replace-fail /bin/sh x
    pushd deep >/dev/null
    substituteInPlace c.txt --replace-fail deep x
    popd
    patchShebangs run.in
    popd
    substituteInPlace a.txt --replace-fail one x
  '';

  subshell = ''
    (cd bin; patchShebangs run.in)
    substituteInPlace a.txt --replace-fail one x
  '';

  variable = ''
    cd "$somewhere" && substituteInPlace a.txt --replace-fail one x
    substituteInPlace a.txt --replace-fail two x
  '';
}
