//! Random secrets, and the inputs that carry one in a URL. The system tests use these too.

use std::path::Path;

/// Three random parts, each of which must stay secret on its own.
pub struct PlantedSecret {
    parts: [String; 3],
}

impl PlantedSecret {
    pub fn generate(random: &mut fastrand::Rng) -> Self {
        let mut generate_part = || {
            let suffix: String = (0..6).map(|_| random.alphanumeric()).collect();
            format!("q{}{suffix}", random.digit(10))
        };
        Self {
            parts: [generate_part(), generate_part(), generate_part()],
        }
    }

    pub fn format_plain(&self) -> String {
        self.parts.concat()
    }

    pub fn format_with_spaces(&self) -> String {
        self.parts.join(" ")
    }

    /// The secret as a valid password, and with each kind of character that misleads a URL parser.
    pub fn list_passwords(&self) -> Vec<String> {
        let [first, second, third] = &self.parts;
        vec![
            self.format_plain(),
            self.format_with_spaces(),
            format!("{first}@{second}#{third}"),
            format!("{first}@{second}/{third}"),
            format!("{first}/{second}?{third}"),
            format!("12/{first}{second}{third}"),
        ]
    }

    /// The first line of `text` that contains a part of the secret, in any case.
    pub fn find_leak<'a>(&self, text: &'a str) -> Option<&'a str> {
        text.lines().find(|line| {
            let line = line.to_lowercase();
            self.parts
                .iter()
                .any(|part| line.contains(&part.to_lowercase()))
        })
    }
}

/// One input of a run.
#[derive(Debug)]
pub enum Placement {
    Command(String),
    Config(String),
    Registries(String),
    SiteCheck(String),
    Option(&'static str, String),
}

impl Placement {
    /// Writes the input to `directory` if it is a file, and returns the arguments that pass it.
    pub fn build_arguments(&self, directory: &Path, registry: &str) -> Vec<String> {
        let write_file = |content: &str| {
            let path = directory.join("input.yaml");
            std::fs::write(&path, content).unwrap();
            path.display().to_string()
        };
        let (option, value) = match self {
            Self::Command(command) => ("--command", command.clone()),
            Self::Config(content) => ("--config", write_file(content)),
            Self::Registries(content) => ("--registries-file", write_file(content)),
            Self::SiteCheck(condition) => {
                write_file(&format!(
                    "id: site.test\npurpose: Test\nrequire:\n  - {condition}\nfix:\n  description: Fix it.\n"
                ));
                ("--checks-dir", directory.display().to_string())
            }
            Self::Option(option, value) => (*option, value.clone()),
        };
        let mut arguments = vec![option, &value, "--registry", registry];
        if matches!(self, Self::SiteCheck(_)) {
            arguments.extend(["--only", "site"]);
        }
        arguments.into_iter().map(str::to_owned).collect()
    }
}

/// Each input that takes a URL, with `password` in its userinfo. `server` and `registry` are `ADDRESS:PORT`.
pub fn list_url_placements(password: &str, server: &str, registry: &str) -> Vec<Placement> {
    use Placement::{Command, Config, Registries, SiteCheck};
    let userinfo = format!("me:{password}@");
    let install = format!(
        "curl -k https://{server}/system-agent-install.sh | sh -s - --server https://{server} --token test-token-1 --worker"
    );
    let config = format!("server: https://{server}\ntoken: test-token-1\n");
    vec![
        Command(format!(
            "export https_proxy='http://{userinfo}{registry}'\n{install}"
        )),
        Command(format!(
            "export HTTPS_PROXY='{userinfo}{registry}'\n{install}"
        )),
        Command(format!(
            "export ALL_PROXY='socks5://{userinfo}{registry}'\n{install}"
        )),
        Command(install.replace(
            "curl -k",
            &format!("curl -k -x 'http://{userinfo}{registry}'"),
        )),
        Command(format!(
            "curl -k 'https://{userinfo}{server}/system-agent-install.sh' | sh -s - --server https://{server} --token test-token-1 --worker"
        )),
        Command(format!("{install} --server 'https://{userinfo}{server}'")),
        Command(format!(
            "rke2 agent --token test-token-1 --server 'https://{userinfo}{server}'"
        )),
        Command(format!(
            "K3S_URL='{userinfo}{server}' K3S_TOKEN=test-token-1 k3s agent"
        )),
        Command(format!(
            "k3s server --datastore-endpoint 'mysql://{userinfo}tcp({server})/k3s'"
        )),
        Config(format!(
            "server: 'https://{userinfo}{server}'\ntoken: test-token-1"
        )),
        Config(format!(
            "{config}system-default-registry: '{userinfo}{registry}'"
        )),
        Config(format!(
            "{config}pause-image: '{userinfo}{registry}/pause:3'"
        )),
        Registries(format!(
            "mirrors:\n  '{registry}':\n    endpoint: ['http://{userinfo}{registry}']"
        )),
        Registries(format!(
            "mirrors:\n  '{registry}':\n    endpoint: ['{userinfo}{registry}']"
        )),
        Registries(format!(
            "mirrors:\n  'http://{userinfo}{registry}':\n    endpoint: ['http://{registry}']"
        )),
        Registries(format!(
            "configs:\n  '{userinfo}{registry}':\n    tls: {{insecure_skip_verify: true}}"
        )),
        SiteCheck(format!(
            "http: {{url: 'http://{userinfo}{registry}/ready'}}"
        )),
        SiteCheck(format!("tcp: '{userinfo}{registry}'")),
        Placement::Option("--server", format!("https://{userinfo}{server}")),
        Placement::Option("--registry", format!("http://{userinfo}{registry}")),
    ]
}
