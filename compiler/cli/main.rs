//! The `rpoo` command.

fn main() -> std::process::ExitCode {
    rpoo::run_command_line()
}
