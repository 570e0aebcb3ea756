//! A lane that misbehaves in the way that `FAULTY_MODE` names, for the host's tests.

use std::hint::black_box;

use cf_integration_sdk::lane::{
    Address, Context, Executable, Generated, Lane, Piece, Plan, Program, Request, SecretKind,
    Service, Target, render,
};
use cf_integration_sdk::{Problem, Result, Value, export_lane, text};

pub struct Faulty;

export_lane!(Faulty);

fn fault(context: &Context) -> (&str, &str) {
    let setting = |name| context.setting(name).unwrap_or_default();
    (setting("FAULTY_MODE"), setting("FAULTY_ARGUMENT"))
}

impl Lane for Faulty {
    fn plan(context: &Context) -> Result<Plan> {
        let program = Executable {
            command: "sh".into(),
            conda_package: None,
            hint: String::new(),
        };
        let service = Service::new("broken").program(Program::Executable(program));
        let services = match fault(context) {
            ("slow-service", _) => {
                let port = Address::of("broken").port();
                vec![service.option("-c", text!["echo ", port, " > port; exec sleep 600"])]
            }
            ("other-program", name) => vec![service.program(Program::executable(name, ""))],
            ("file-outside", name) => vec![service.file(name, text!["escaped"])],
            ("secret-argument", _) => vec![service.arg(text![Piece::secret("KEY")])],
            ("script", script) => {
                vec![
                    service
                        .option("-c", text![script])
                        .env("KEY", text![Piece::secret("KEY")]),
                ]
            }
            _ => Vec::new(),
        };
        Ok(Plan {
            secrets: vec![Generated::new("KEY", SecretKind::Hex)],
            ..Plan::new(services)
        })
    }

    fn connect(context: &Context, _: &Value, _: u32) -> Result<Target> {
        let refused = |error: std::io::Error| Problem::new(format!("refused: {error}"));
        match fault(context) {
            ("loop", _) => loop {
                black_box(());
            },
            ("allocate", _) => loop {
                black_box(vec![1u8; 16 << 20]).leak();
            },
            ("panic", _) => panic!("the lane's own words"),
            ("huge-result", _) => return Err(Problem::new("x".repeat(100 << 20))),
            ("slow-service", _) => drop(Request::new(Address::of("broken"), "GET", "/").send()?),
            ("other-host", path) => drop(Request::new(Address::of("fixture"), "GET", path).send()?),
            ("read-secret", _) => drop(render(&text![Piece::secret("KEY")])?),
            ("file", path) => drop(std::fs::read(path).map_err(refused)?),
            ("socket", address) => drop(std::net::TcpStream::connect(address).map_err(refused)?),
            ("environment", _) if std::env::vars().next().is_none() => {
                return Err(Problem::new("refused: no variables"));
            }
            _ => {}
        }
        Ok(Target::new(Address::of("fixture"), "/mcp"))
    }
}
