//! Builders for plans and targets.

use super::{
    Address, Executable, Generated, Image, Launch, Origin, Piece, Plan, Program, Pull,
    PythonPackage, Quirk, Ready, SecretKind, Service, Target, Template,
};

/// Joins text and holes into a [`Template`](crate::lane::Template).
///
/// ```
/// use cf_integration_sdk::{lane::Address, text};
///
/// let redis = Address::of("redis");
/// let url = text!["redis://", redis.host(), ":", redis.port(), "/0"];
/// assert_eq!(url.len(), 5);
/// ```
#[macro_export]
macro_rules! text {
    ($($piece:expr),* $(,)?) => {
        vec![$($crate::lane::Piece::from($piece)),*]
    };
}

impl From<&str> for Piece {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Piece {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl Piece {
    /// The value of a secret.
    pub fn secret(name: &str) -> Self {
        Self::Secret(name.into())
    }

    /// The path of one of the service's files.
    pub fn file(name: &str) -> Self {
        Self::File(name.into())
    }
}

impl Address {
    /// The port `main` of a service.
    pub fn of(service: &str) -> Self {
        Self {
            service: service.into(),
            port: "main".into(),
        }
    }

    /// The host, as services reach each other.
    pub fn host(&self) -> Piece {
        Piece::Host(self.clone())
    }

    /// The port, as services reach each other.
    pub fn port(&self) -> Piece {
        Piece::Port(self.clone())
    }

    /// `http://host:port`, as services reach each other.
    pub fn url(&self) -> Template {
        text!["http://", self.host(), ":", self.port()]
    }

    /// The port on loopback, as the CLI reaches it.
    pub fn public_port(&self) -> Piece {
        Piece::PublicPort(self.clone())
    }
}

impl Generated {
    /// A secret that the host generates unless the user has set it.
    pub fn new(name: &str, kind: SecretKind) -> Self {
        Self {
            name: name.into(),
            kind,
        }
    }
}

impl Plan {
    /// A plan of these services, each after those that it depends on.
    pub fn new(services: Vec<Service>) -> Self {
        Self {
            services,
            secrets: Vec::new(),
            entry: None,
            project: None,
            live: None,
        }
    }
}

impl Program {
    /// A program that the user has on `PATH`. The hint says how to get it.
    pub fn executable(command: &str, hint: &str) -> Self {
        Self::Executable(Executable {
            command: command.into(),
            conda_package: None,
            hint: hint.into(),
        })
    }

    /// The command of the same name in a package from PyPI, which the host installs once.
    /// Extras are written as pip takes them: `name[extra,other]`.
    pub fn python(package: &str, version: &str) -> Self {
        let (name, extras) = package
            .trim_end_matches(']')
            .split_once('[')
            .unwrap_or((package, ""));
        Self::Python(PythonPackage {
            name: name.into(),
            extras: extras
                .split_terminator(',')
                .map(|extra| extra.trim().into())
                .collect(),
            source: version.into(),
            constraints: String::new(),
            python: ">=3.11".into(),
            command: name.into(),
        })
    }
}

impl Image {
    /// An image that is pulled when it is absent, and listens on one port.
    pub fn new(reference: &str, port: u16) -> Self {
        Self {
            reference: reference.into(),
            origin: Origin::Pulled(Pull::Missing),
            platform: None,
            launch: Launch::AsBuilt,
            ports: vec![port],
            data_path: None,
            health: Vec::new(),
            resources: None,
            network_of: None,
        }
    }

    /// Runs this program with the service's arguments.
    pub fn command(self, command: &str) -> Self {
        Self {
            launch: Launch::Command(command.into()),
            ..self
        }
    }

    /// Is healthy once this command, split at its spaces, succeeds in the container.
    pub fn health(self, command: &str) -> Self {
        Self {
            health: command.split(' ').map(String::from).collect(),
            ..self
        }
    }
}

impl Service {
    /// A service with the port `main`, which is ready once it listens there.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            program: None,
            image: None,
            args: Vec::new(),
            env: Vec::new(),
            files: Vec::new(),
            ports: vec!["main".into()],
            after: Vec::new(),
            ready: Ready::Listens,
            asks_help: false,
        }
    }

    /// A job without ports, which must succeed before the services that come after it start.
    pub fn job(name: &str) -> Self {
        Self {
            ports: Vec::new(),
            ready: Ready::Exits,
            ..Self::new(name)
        }
    }

    /// Has the host run it with `--help` first. [`Context::help_of`](super::Context::help_of) then has the text.
    pub fn asks_help(self) -> Self {
        Self {
            asks_help: true,
            ..self
        }
    }

    /// What the process runtime starts.
    pub fn program(self, program: Program) -> Self {
        Self {
            program: Some(program),
            ..self
        }
    }

    /// What the docker runtime starts.
    pub fn image(self, image: Image) -> Self {
        Self {
            image: Some(image),
            ..self
        }
    }

    /// Adds an argument. Secrets are refused here, since any user can list arguments.
    pub fn arg(mut self, argument: Template) -> Self {
        self.args.push(argument);
        self
    }

    /// Adds a flag and its value.
    pub fn option(self, flag: &str, value: Template) -> Self {
        self.arg(text![flag]).arg(value)
    }

    /// Sets a variable, in place of any earlier value.
    pub fn env(mut self, name: &str, value: Template) -> Self {
        self.env.retain(|(earlier, _)| earlier != name);
        self.env.push((name.into(), value));
        self
    }

    /// Sets variables to plain text.
    pub fn envs<'a>(self, variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        variables.into_iter().fold(self, |service, (name, value)| {
            service.env(name, text![value])
        })
    }

    /// Adds a file that only the user can read. [`Piece::file`] gives its path.
    pub fn file(mut self, name: &str, content: Template) -> Self {
        self.files.push((name.into(), content));
        self
    }

    /// Starts only once another service is ready.
    pub fn after(mut self, service: &str) -> Self {
        self.after.push(service.into());
        self
    }

    /// Is ready only once a GET of this path succeeds.
    pub fn ready_when_answers(self, path: &str) -> Self {
        Self {
            ready: Ready::Answers(path.into()),
            ..self
        }
    }
}

impl Target {
    /// An endpoint that needs no credential.
    pub fn new(at: Address, path: impl Into<String>) -> Self {
        Self {
            at,
            path: path.into(),
            bearer: None,
            secret_headers: Vec::new(),
            identity: Vec::new(),
            quirks: Vec::new(),
            refused_methods: Vec::new(),
            tools: Vec::new(),
            prefix: String::new(),
            second_prefix: None,
        }
    }

    /// Sends this secret as the bearer token.
    pub fn bearer(self, secret: &str) -> Self {
        Self {
            bearer: Some(secret.into()),
            ..self
        }
    }

    /// Sends this secret as the value of a header, such as an API key.
    pub fn secret_header(mut self, header: &str, secret: &str) -> Self {
        self.secret_headers.push((header.into(), secret.into()));
        self
    }

    /// Says what the gateway puts before the name of each tool and prompt.
    pub fn prefix(self, prefix: &str) -> Self {
        Self {
            prefix: prefix.into(),
            ..self
        }
    }

    /// The same for the second of two backends.
    pub fn second_prefix(self, prefix: &str) -> Self {
        Self {
            second_prefix: Some(prefix.into()),
            ..self
        }
    }

    /// Has the host work around a known fault of the gateway.
    pub fn quirk(mut self, quirk: Quirk) -> Self {
        self.quirks.push(quirk);
        self
    }

    /// Demands this header on every reply.
    pub fn identified_by(mut self, header: &str, value: &str) -> Self {
        self.identity.push((header.into(), value.into()));
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extras_are_no_part_of_a_packages_name() {
        for (written, extras) in [("proxy", &[][..]), ("proxy[redis, tls]", &["redis", "tls"])] {
            let Program::Python(package) = Program::python(written, "1") else {
                panic!("{written} is no Python package");
            };
            assert_eq!([package.name, package.command], ["proxy", "proxy"]);
            assert_eq!(package.extras, extras);
        }
    }
}
