# What MIOpen's recipe asks of composable_kernel, on made-up files: MIOpen's source cannot be had.
pkgs:
let
  inherit (import ./lib.nix pkgs) checkWith failsWith withProject;
  including =
    header:
    withProject "miopen" (pkgs.writeTextDir "src/ck_impl/forward.cpp" ''
      #include <ck/library/tensor_operation_instance/gpu/grouped_convolution_${header}.hpp>
    '') pkgs.rocmPackages_10.gfx1151;
  earlyCheck = rocm: builtins.head rocm.miopen.familiesCheck;
  withFamily = (including "forward_convscale_relu").overrideScope (
    _: prev: {
      composable_kernel = prev.composable_kernel.override { extraFamilies = [ "convscale" ]; };
    }
  );
in
{
  miopen-names-what-is-missing =
    checkWith pkgs.stdenv "miopen-names-what-is-missing"
      [
        (earlyCheck (including "forward_scale"))
        (earlyCheck withFamily)
        (failsWith "src/ck_impl/forward.cpp uses the family convscale" (
          earlyCheck (including "forward_convscale_relu")
        ))
      ]
      ''
        source ${../../../pkgs/rocm/miopen/instances.sh}
        mkdir -p source/{src/ck_impl,build/CMakeFiles/MIOpenCKGroupedConv_gfx942.dir} lib
        echo 'set(supported gfx942 gfx1151)' >source/CMakeLists.txt
        (cd source/build && requirePlugins .. gfx942 gfx1250-strict)
        if (cd source/build && requirePlugins .. gfx942 gfx1151) 2>log; then exit 1; fi
        grep 'no composable_kernel plugin for gfx1151' log

        echo 'namespace ck { void add_device_conv_f8_instances(int); } void use() { ck::add_device_conv_f8_instances(1); }' >plugin.cpp
        $CXX -shared -fPIC plugin.cpp -o lib/libMIOpenCKGroupedConv_gfx942.so
        if requireInstances . 2>log; then exit 1; fi
        grep -x '  add_device_conv_f8_instances' log
        echo 'void ck::add_device_conv_f8_instances(int) {}' >>plugin.cpp
        $CXX -shared -fPIC plugin.cpp -o lib/libMIOpenCKGroupedConv_gfx942.so
        requireInstances .
      '';
}
