# Neither recipe of rocfft has `hello`, as may be so of any input in another revision of nixpkgs.
{
  our_names = { };
  lacks = [
    {
      packages = [ "rocfft" ];
      inputs = [
        "hello"
        "sqlite"
      ];
    }
    {
      packages = [ "no-member" ];
      inputs = [ "hello" ];
    }
  ];
}
