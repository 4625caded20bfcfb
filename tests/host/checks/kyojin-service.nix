# The commands of `services.kyojin`, on the small Kyojin. No systemd runs here, so its hardening is not in force.
pkgs: kyojin:
let
  inherit (pkgs) lib;
  configOf =
    settings:
    (import ../../suite/support/nixos.nix pkgs.path [
      (import ../../../nix/nixos { kyojin = kyojin.older; })
      {
        _module.args.pkgs = lib.mkForce pkgs;
        services.kyojin = settings // {
          enable = true;
          model = "/build/a model";
        };
      }
    ]).config;
  extraArgs = [
    "--model-id"
    "100% $HOME \"two words\" ; 'x'"
  ];

  # tests/suite/nixos.rs holds this reading of a command line against systemd's.
  start = pkgs.writeText "start.py" ''
    import json, os, re, sys
    words = [json.loads(word) for word in re.findall(r'"(?:[^"\\]|\\.)*"', sys.argv[1])]
    words = [word.replace("%%", "%").replace("$$", "$") for word in words]
    os.execve(words[0], words, {"HOME": os.path.abspath("home")})
  '';
  play =
    settings:
    let
      inherit ((configOf settings).systemd.services.kyojin) serviceConfig;
    in
    ''
      python3 ${start} ${lib.escapeShellArg serviceConfig.ExecStart} &
      server=$!
      started=yes
      MAINPID=$server ${serviceConfig.ExecStartPost} || started=no
    '';
  serverCheck =
    server:
    lib.findFirst (check: check.name == "kyojin-has-server") null
      (configOf { inherit server; }).system.checks;
in
{
  kyojin-service =
    pkgs.runCommand "check-kyojin-service"
      {
        nativeBuildInputs = [
          pkgs.curl
          pkgs.python3
        ];
        expected = builtins.toJSON extraArgs;
      }
      ''
        mkdir home 'a model'
        ${play { }}
        test $started = no

        touch 'a model/config.json'
        ${play {
          inherit extraArgs;
          address = "0.0.0.0";
          port = 8151;
        }}
        test $started = yes
        curl --silent --fail http://127.0.0.1:8151/v1/models >answer
        kill $server
        python3 -c '
        import json, os
        words = ["--model", "/build/a model", "--host", "0.0.0.0", "--port", "8151", *json.loads(os.environ["expected"])]
        assert json.load(open("answer")) == {"arguments": words, "ready": True}, open("answer").read()'
        ls home/.cache/exllamav3/*.hsaco

        test -e ${serverCheck "glm"}
        grep 'has these servers: glm mimo qwen' ${pkgs.testers.testBuildFailure (serverCheck "hy4")}/testBuildFailure.log
        touch $out
      '';
}
