//! The `levelwright` command.

/// It keeps large arrays on huge pages, which spares a big level most of its page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    levelwright::cli::run()
}
