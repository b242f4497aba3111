fn main() -> std::process::ExitCode {
    prejoin::cli::main(std::env::args_os()).into()
}
