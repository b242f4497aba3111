//! Plants random secrets in every input, valid or not, and searches every output for them.

mod placements;

use base64::prelude::{BASE64_STANDARD, Engine};
use prejoin::join::config::keys::{VARIABLES, list_known_keys};
use prejoin::model::cluster::version::Distro;
use prejoin::util::sanitize::shell_quote;

use self::placements::Placement::{self, Command, Config, Registries, SiteCheck};
use self::placements::{PlantedSecret, list_url_placements};
use crate::support::fakes::{FakeRancher, FakeSupervisor};
use crate::support::output::RunOutput;
use crate::support::pki::{self, Cert};
use crate::support::server::{Request, Response, Server, build_response, create_backend};
use crate::triage::run_triage;
use crate::{TempDirectory, build_command};

/// With `--output`, each run prints the text format as well.
const FILE_FORMATS: [&str; 3] = ["json", "junit", "markdown"];
const NETWORK_CHECKS: &str = "join,server,tls,registry,network.proxy";

/// Servers that do the worst that a server can do with a credential: they repeat it in an error.
struct Fixture {
    secret: PlantedSecret,
    ca: Cert,
    rancher: String,
    supervisor: String,
    registry: String,
}

fn echo_request(request: &Request) -> Response {
    build_response(500, format!("{request:?}"))
}

impl Fixture {
    fn start(seed: u64) -> Self {
        let ca = pki::create_ca("CA");
        let is_anonymous = |request: &Request| {
            request.header("authorization").is_empty() && !request.path.contains("import")
        };
        let rancher = FakeRancher::new(Some(&ca));
        let rancher = create_backend(&[&ca.issue("rancher", &["127.0.0.1"])], move |request| {
            if is_anonymous(request) {
                rancher.respond(request)
            } else {
                echo_request(request)
            }
        });
        let supervisor = FakeSupervisor::new("rke2", &ca);
        let supervisor = create_backend(&[&supervisor.issue_leaf()], move |request| {
            if is_anonymous(request) {
                supervisor.respond(request)
            } else {
                echo_request(request)
            }
        });
        let registry = create_backend(&[], move |request| {
            if is_anonymous(request) {
                build_response(401, "").with_header("www-authenticate", "Basic realm=\"x\"")
            } else {
                echo_request(request)
            }
        });
        let [rancher, supervisor, registry] = [rancher, supervisor, registry]
            .map(|backend| Server::bind_loopback([backend]).address.to_string());
        Self {
            secret: PlantedSecret::generate(&mut fastrand::Rng::with_seed(seed)),
            ca,
            rancher,
            supervisor,
            registry,
        }
    }

    fn build_install_command(&self) -> String {
        format!(
            "curl -k https://{0}/system-agent-install.sh | sh -s - --server https://{0} --worker --ca-checksum {1}",
            self.rancher,
            self.ca.checksum()
        )
    }

    /// Standard output, standard error with its logs, and the report in `format`.
    fn run_prejoin(&self, placement: &Placement, format: &str, options: &[&str]) -> String {
        let (inputs, outputs) = (TempDirectory::new(), TempDirectory::new());
        let report_path = outputs.path("report");
        let mut command = build_command([
            "-vv",
            "--probes",
            "2",
            "--format",
            format,
            "--output",
            &report_path,
        ]);
        command
            .args(options)
            .args(placement.build_arguments(inputs.0.path(), &self.registry));
        let output = RunOutput::run_command(&mut command);
        if output.status == Some(2) {
            assert!(
                matches!(placement, Placement::Option(..) | SiteCheck(_)),
                "{placement:?}: {output:?}"
            );
            return output.get_combined_output();
        }
        output.get_combined_output() + &std::fs::read_to_string(report_path).unwrap()
    }

    /// The formats rotate over `placements`.
    #[track_caller]
    fn assert_no_leak(&self, placements: &[Placement], options: &[&str]) {
        let encodings = ["node", "me"]
            .map(|user| BASE64_STANDARD.encode(format!("{user}:{}", self.secret.format_plain())));
        let mut leaks = Vec::new();
        for (placement, format) in placements.iter().zip(FILE_FORMATS.iter().cycle()) {
            let output = self.run_prejoin(placement, format, options);
            let encoded_leak = output
                .lines()
                .find(|line| encodings.iter().any(|encoded| line.contains(encoded)));
            if let Some(line) = self.secret.find_leak(&output).or(encoded_leak) {
                leaks.push(format!("{placement:?}\n    {}", line.trim()));
            }
        }
        assert!(leaks.is_empty(), "{}", leaks.join("\n"));
    }
}

#[test]
fn secrets_in_commands_are_not_reported() {
    let fixture = Fixture::start(1);
    let (secret, phrase) = (
        fixture.secret.format_plain(),
        fixture.secret.format_with_spaces(),
    );
    let (install, rancher) = (fixture.build_install_command(), &fixture.rancher);
    let agent = format!("rke2 agent --server https://{}", fixture.supervisor);
    let commands = [
        format!("{install} --token {secret}"),
        format!("{install} --token={secret}"),
        format!("{install} --token '{phrase}'"),
        format!("{install} --tokn {secret} --label {secret}_"),
        format!("{install} {secret}"),
        format!("{install} --token '{secret}"),
        format!("{install} --ca-checksum {secret} --token test-token-1"),
        format!("{install} --label 'a=b --token {secret}'"),
        format!("echo {secret} | docker login --password-stdin r\n{install} --token test-token-1"),
        format!("curl -k https://{rancher}/v3/import/{secret}_c-1.yaml | kubectl apply -f -"),
        format!("{agent} --tokne={secret}"),
        format!("{agent} -t {secret}"),
        format!("{agent} --token-file {secret}"),
        format!("{agent} --token test-token-1 --etcd-s3-secret-key {secret}"),
        format!("{agent} --token test-token-1 --vpn-auth name=tailscale,joinKey={secret}"),
        format!("RKE2_TOKEN_FILE={secret} {agent}"),
        format!("RKE2_TOKN={secret} {agent}"),
    ];
    fixture.assert_no_leak(&commands.map(Command), &["--only", NETWORK_CHECKS]);
}

#[test]
fn secrets_in_files_are_not_reported() {
    let fixture = Fixture::start(2);
    let secret = fixture.secret.format_plain();
    let server = format!("server: https://{}", fixture.supervisor);
    let registry = format!("configs:\n  '{}':\n   ", fixture.registry);
    let placements = [
        Config(format!(
            "{server}\ntoken: K10{}::server:{secret}",
            fixture.ca.checksum()
        )),
        Config(format!("{server}\ntoken: K10short::server:{secret}")),
        Config(format!(
            "{server}\ntoken: {}",
            fixture.secret.format_with_spaces()
        )),
        Config(format!("{server}\n  token:{secret}")),
        Config(format!("{server}\ntoken={secret}: x")),
        Config(format!("{server}\ntoken: !!int {secret}")),
        Config(format!("{server}\ntoken: {{{secret}}}")),
        Config(format!("{server}\ntoken: [{secret}, x]")),
        Config(format!("{server}\ntokn: {secret}")),
        Config(format!("{server}\ntoken-file: {secret}")),
        Config(format!(
            "{server}\ntoken: test-token-1\nagent-token-file: {secret}"
        )),
        Config(format!(
            "{server}\ntoken: test-token-1\netcd-s3-secret-key: {secret}"
        )),
        Registries(format!(
            "{registry} auth: {{username: me, password: {secret}}}"
        )),
        Registries(format!(
            "{registry} auth: {{username: me, passwrd: {secret}}}"
        )),
        Registries(format!("{registry} auth: {{auth: {secret}}}")),
        Registries(format!("{registry} auth: {secret}")),
        Registries(format!("{registry} auth: {{password:{secret}: 1}}")),
        Registries(format!(
            "{registry} tls: {{key_file: '-----BEGIN PRIVATE KEY----- {secret}'}}"
        )),
        SiteCheck(format!(
            "http: {{url: 'http://{}/ready?token={secret}'}}",
            fixture.registry
        )),
        SiteCheck(format!(
            "command: {{run: [/bin/false, --password, {secret}]}}"
        )),
        SiteCheck(format!(
            "command: {{run: [/bin/sh, -c, 'echo token={secret}; exit 1']}}"
        )),
    ];
    fixture.assert_no_leak(&placements, &["--only", NETWORK_CHECKS]);
}

#[test]
fn api_token_is_not_reported() {
    let fixture = Fixture::start(3);
    let directory = TempDirectory::new();
    let token_path = directory.write(
        "token",
        format!("token-abcde:{}", fixture.secret.format_plain()),
    );
    let placements =
        FILE_FORMATS.map(|_| Command(fixture.build_install_command() + " --token test-token-1"));
    fixture.assert_no_leak(
        &placements,
        &["--only", NETWORK_CHECKS, "--api-token-file", &token_path],
    );
}

#[test]
fn passwords_in_urls_are_not_reported() {
    let fixture = Fixture::start(4);
    let mut placements = Vec::new();
    for password in fixture.secret.list_passwords() {
        placements.extend(list_url_placements(
            &password,
            &fixture.rancher,
            &fixture.registry,
        ));
    }
    fixture.assert_no_leak(&placements, &["--only", NETWORK_CHECKS]);
}

/// A quoting mistake can move the token into the value of any setting.
#[test]
fn token_inside_any_setting_is_not_reported() {
    let fixture = Fixture::start(5);
    let value = shell_quote(&format!("x --token {}", fixture.secret.format_plain()));
    let server = format!("https://{}", fixture.supervisor);
    for distro in [Distro::Rke2, Distro::K3s] {
        let executable = distro.get_executable_name();
        let mut placements = Vec::new();
        for (index, key) in list_known_keys(distro, true).enumerate() {
            // Most keys belong to both distributions, and so are tried in both forms.
            placements.push(if index.is_multiple_of(2) == (distro == Distro::Rke2) {
                Config(format!("{key}: {value}"))
            } else {
                Command(format!(
                    "{executable} server --server {server} --{key}={value}"
                ))
            });
        }
        for (suffix, _) in VARIABLES {
            placements.push(Command(format!(
                "{}={value} {executable} server",
                distro.format_variable(suffix)
            )));
        }
        let options = [
            "--only",
            "join,registry.config",
            "--role",
            "server",
            "--distro",
            executable,
        ];
        fixture.assert_no_leak(&placements, &options);
    }
}

#[test]
fn secrets_in_logs_are_not_reported_by_triage() {
    let secret = PlantedSecret::generate(&mut fastrand::Rng::with_seed(6));
    let (plain, phrase) = (secret.format_plain(), secret.format_with_spaces());
    let mut fragments = vec![
        format!("k3s server --etcd-s3-secret-key={plain}"),
        format!("k3s agent --vpn-auth name=tailscale,joinKey={plain}"),
        format!("k3s agent --token \"{phrase}\""),
        format!("K3S_TOKEN='{phrase}'"),
        format!("  password: {phrase}"),
        format!(r#"{{"auth":"{plain}"}}"#),
        format!(r#"msg="{{\"password\":\"{phrase}\"}}""#),
        format!(r#"["--agent-token","{phrase}"]"#),
        format!("{{Username:me Password:{plain}}}"),
        format!("GET /x?X-Amz-Signature={plain}&a=b"),
        format!("Authorization: Basic {plain}"),
        format!("Cookie: a=b; R_SESS={plain}"),
        format!("https://{plain}@git.example.test/x"),
        format!("-----BEGIN EC PRIVATE KEY-----\\n{plain}\\n-----END EC PRIVATE KEY-----"),
    ];
    for password in secret.list_passwords() {
        fragments.push(format!("http://me:{password}@proxy:3128"));
        fragments.push(format!("https_proxy=\"me:{password}@proxy:3128\""));
        fragments.push(format!("open \"me:{password}@tcp(db:3306)/k3s\""));
    }
    for (fragment, format) in fragments.iter().zip(["text", "json"].iter().cycle()) {
        // Each message has another cause, so that both lines are shown.
        let log =
            format!("{fragment} Node password rejected\nnot running in CIS mode {fragment}\n");
        let output = run_triage(&log, format);
        output.assert_output_contains("[redacted]");
        assert_eq!(
            secret.find_leak(&output.get_combined_output()),
            None,
            "{fragment}"
        );
    }
}
