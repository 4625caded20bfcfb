# Packages for a Python whose packages nixpkgs' cache does not have. Building those takes hundreds of derivations,
# for their tests need pandas, matplotlib and more. So they are copied from the `lender`, which is cached, and
# the compiled ones are their makers' wheels.
{
  lib,
  callPackage,
  fetchPypi,
  python,
  # Makes `python` anew, with changes to its packages.
  pythonWith,
  lender,
  # How to get wheels for a cached Python.
  advice,
  wheels ? (lib.importJSON ./wheels.json).${python.pythonVersion} or { },
}:
let
  ofTorch = [
    "torch"
    "torchaudio"
    "torchvision"
    "triton"
  ];
  # These use the stable ABI, or do without their extensions.
  portable = [
    "accelerate"
    "aiohttp"
    "charset-normalizer"
    "frozenlist"
    "hf-xet"
    "markupsafe"
    "multidict"
    "propcache"
    "psutil"
    "pyyaml"
    "safetensors"
    "tokenizers"
    "yarl"
  ];

  nameOf = module: lib.toLower (lib.replaceStrings [ "_" "." ] [ "-" "-" ] (lib.getName module));
  isModule = package: package ? pythonModule && nameOf package != nameOf python;
  # By name: comparing derivations would instantiate all that they are built and tested with.
  closureOf =
    modules:
    let
      entries =
        list:
        map (module: {
          key = nameOf module;
          inherit module;
        }) (lib.filter isModule list);
    in
    lib.catAttrs "module" (
      builtins.genericClosure {
        startSet = entries modules;
        operator =
          { key, module }:
          lib.optionals (!lib.elem key ofTorch) (entries module.propagatedBuildInputs or [ ]);
      }
    );

  # The build of the copies finds the compiled packages that this overlooks.
  looksCompiled =
    module:
    module ? cargoDeps
    || module.buildInputs or [ ] != [ ]
    || lib.any (
      tool:
      lib.isAttrs tool
      &&
        lib.match "cffi|cmake|cython.*|meson.*|nanobind|pybind11|scikit-build.*" (lib.getName tool) != null
    ) module.nativeBuildInputs or [ ];

  withoutTorch = lender.override (old: {
    self = withoutTorch;
    packageOverrides = lib.composeExtensions (old.packageOverrides or (_: _: { })) (
      _: _: lib.genAttrs ofTorch (_: throw "Nothing is borrowed with nixpkgs' torch.")
    );
  });
  instantiates = package: (builtins.tryEval package.drvPath).success;
  # The cached build of a package that uses torch would bring nixpkgs' torch along. Its files need none.
  filesOnly =
    package:
    package.overridePythonAttrs {
      dependencies = [ ];
      propagatedBuildInputs = [ ];
      doCheck = false;
      dontCheckRuntimeDeps = true;
      pythonImportsCheck = [ ];
    };
  # Null if the lender has none that serves.
  loanOf =
    module:
    let
      package = withoutTorch.pkgs.${nameOf module} or null;
    in
    if package == null || looksCompiled module && !lib.elem (nameOf module) portable then
      null
    else
      lib.findFirst (loan: instantiates loan && loan.version == module.version) null [
        package
        (filesOnly package)
      ];
  hasWheel = module: wheels ? ${nameOf module};
  cannotBorrow = lib.filter (module: !hasWheel module && loanOf module == null);

  fetch =
    name: wheel:
    fetchPypi {
      inherit (wheel)
        abi
        hash
        platform
        python
        version
        ;
      pname = lib.replaceStrings [ "-" ] [ "_" ] name;
      format = "wheel";
      dist = wheel.python;
    };
  borrow =
    name: modules:
    let
      sources = lib.partition hasWheel modules;
      own = lib.getAttrs (map nameOf sources.right) wheels;
      option =
        module:
        "${
          if lib.elem (nameOf module) portable then "--portable" else "--pure"
        }=${loanOf module}/${lender.sitePackages}";
    in
    python.pkgs.toPythonModule (
      callPackage ../unpack-wheels.nix { python = python.pythonOnBuildForHost; } {
        inherit name;
        files = lib.mapAttrsToList fetch own;
        entryPackages = lib.catAttrs "package" (lib.attrValues own);
        postInstall = ''
          cp ${../install_wheels.py} install_wheels.py
          PYTHONPATH=. python3 ${./copy_packages.py} "$out" "$site" ${toString (map option sources.wrong)}
        '';
      }
    );

  forTorch = closureOf python.pkgs.torch.dependencies;
  light = pythonWith (
    _: super: {
      torch = super.torch.override { dependencies = [ (borrow "pytorch-dependencies" forTorch) ]; };
    }
  );
  # A package of the user's own, or one that was overridden, has no counterpart.
  isOfTheSet = module: module.drvPath == python.pkgs.${nameOf module}.drvPath or null;
in
{
  # torch, and then what stands for the `chosen` packages of `python`.
  modulesFor =
    chosen:
    let
      known = map nameOf forTorch;
      further = lib.partition (module: lib.elem (nameOf module) ofTorch) (
        lib.filter (module: !lib.elem (nameOf module) known) (closureOf chosen)
      );
      obstacles =
        lib.filter (module: isModule module && !isOfTheSet module) chosen
        ++ cannotBorrow (forTorch ++ further.wrong);
    in
    if obstacles == [ ] then
      map (name: light.pkgs.${name}) (lib.unique ([ "torch" ] ++ map nameOf further.right))
      ++ lib.optional (further.wrong != [ ]) (borrow "pytorch-packages" further.wrong)
    else
      lib.warn ''
        Hundreds of packages will be built, since no cache has them for Python ${python.pythonVersion}, and these cannot be borrowed from Python ${lender.pythonVersion}: ${toString (lib.unique (map nameOf obstacles))}.
        Wheels for a newer Python avoid that. ${advice}'' ([ python.pkgs.torch ] ++ chosen);
}
