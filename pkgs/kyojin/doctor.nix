# A package of its own, so that a host can be checked before torch is downloaded.
{ python3, writeShellScriptBin }:

writeShellScriptBin "kyojin-doctor" ''exec ${python3.interpreter} -I ${./doctor.py} "$@"''
