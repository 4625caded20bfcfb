use std::process::ExitCode;

/// Parsing makes many small allocations on several threads; this makes `list` markedly faster.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    rocm_scope::run(std::env::args_os())
}
