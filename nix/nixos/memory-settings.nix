# The system's settings of how much memory the GPU may address, each in the spelling of a kernel parameter.
lib: config:
let
  wordsOf =
    line:
    lib.filter (word: word != "") (lib.splitString " " (lib.replaceStrings [ "\t" ] [ " " ] line));
  parametersOf =
    line:
    let
      words = wordsOf line;
    in
    lib.optionals (lib.length words > 2 && lib.head words == "options") (
      map (option: "${lib.elemAt words 1}.${option}") (lib.drop 2 words)
    );
in
lib.filter
  (parameter: lib.match "((amd)?ttm\\.pages[-_]limit|amdgpu\\.gttsize)=.*" parameter != null)
  (
    config.boot.kernelParams
    ++ lib.concatMap parametersOf (lib.splitString "\n" config.boot.extraModprobeConfig)
  )
