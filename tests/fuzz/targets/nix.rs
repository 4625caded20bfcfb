#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    rocm_scope::fuzzing::nix(input);
});
