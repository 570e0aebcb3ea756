fn main() -> std::process::ExitCode {
    cf_integration::main()
}
