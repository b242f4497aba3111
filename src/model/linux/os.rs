//! Linux distributions: their package managers, package names and ends of life.

use super::env_file;
use crate::util::collections::unique;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Os {
    pub id: String,
    pub id_like: Vec<String>,
    pub version: String,
    pub name: String,
    /// `VARIANT_ID`.
    pub variant: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Debian,
    /// With the Enterprise Linux generation whose packages it has.
    Rhel(u32),
    Euler,
    Suse,
    SuseMicro,
    Alpine,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Package<'a> {
    Iptables,
    ApparmorParser,
    /// The optional modules of this kernel release.
    Modules(&'a str),
    /// The package that provides this executable.
    Executable(&'a str),
}

impl Os {
    pub fn parse(os_release: &str) -> Self {
        let fields = env_file::parse(os_release);
        let get_field = |name| {
            env_file::get_value(&fields, name)
                .unwrap_or_default()
                .to_owned()
        };
        let fallback_name = format!("{} {}", get_field("NAME"), get_field("VERSION_ID"))
            .trim()
            .to_owned();
        Self {
            id: get_field("ID").to_lowercase(),
            id_like: get_field("ID_LIKE")
                .to_lowercase()
                .split_whitespace()
                .map(str::to_owned)
                .collect(),
            version: get_field("VERSION_ID"),
            variant: get_field("VARIANT_ID"),
            name: env_file::get_value(&fields, "PRETTY_NAME").map_or(fallback_name, str::to_owned),
        }
    }

    pub fn matches_id(&self, id: &str) -> bool {
        self.id == id || self.id_like.iter().any(|like| like == id)
    }

    pub fn get_major_version(&self) -> u32 {
        self.version
            .trim_start_matches(['V', 'v'])
            .split('.')
            .next()
            .and_then(|major| major.parse().ok())
            .unwrap_or(0)
    }

    pub fn get_family(&self) -> Family {
        let matches_any = |ids: &[&str]| ids.iter().any(|id| self.matches_id(id));
        let is_suse = matches_any(&["suse", "sles", "opensuse"]) || self.id.starts_with("opensuse");
        // From 6.2, SL Micro has the ID of SLES, and differs from it only in VARIANT_ID.
        let is_transactional = self.id.contains("micro")
            || self.variant == "transactional"
            || self.variant.contains("micro");
        if self.id == "amzn" {
            Family::Rhel(if self.get_major_version() == 2 { 7 } else { 9 })
        } else if matches_any(&["debian", "ubuntu"]) {
            Family::Debian
        } else if matches!(self.id.as_str(), "openeuler" | "kylin" | "euleros") {
            Family::Euler
        } else if matches_any(&["rhel", "centos", "fedora"]) {
            Family::Rhel(self.get_major_version())
        } else if is_transactional
            && (is_suse || self.id.starts_with("sl") || self.id.contains("suse"))
        {
            Family::SuseMicro
        } else if is_suse {
            Family::Suse
        } else if self.id == "alpine" {
            Family::Alpine
        } else {
            Family::Other
        }
    }

    /// SLES 16 and later, without SL Micro. RKE2's installer defaults to RPMs there.
    pub fn is_sles_16_server(&self) -> bool {
        self.id == "sles" && self.get_major_version() >= 16 && self.variant == "server"
    }

    /// The arguments of the command that installs the packages, where the distribution is known.
    pub fn build_install_command(&self, packages: &[Package]) -> Option<Vec<String>> {
        let installer = match self.get_family() {
            Family::Debian => "apt-get install -y",
            Family::Rhel(7) | Family::Euler => "yum install -y",
            Family::Rhel(_) => "dnf install -y",
            Family::Suse => "zypper install -y",
            Family::SuseMicro => "transactional-update --non-interactive pkg install",
            Family::Alpine => "apk add",
            Family::Other => return None,
        };
        let names = unique(
            packages
                .iter()
                .map(|package| self.get_package_name(*package)),
        );
        Some(
            installer
                .split(' ')
                .map(str::to_owned)
                .chain(names)
                .collect(),
        )
    }

    pub fn get_package_name(&self, package: Package) -> String {
        let name = match (package, self.get_family()) {
            (Package::Iptables, Family::Rhel(9..)) => "iptables-nft",
            (Package::Iptables, _) => "iptables",
            (Package::ApparmorParser, Family::Suse | Family::SuseMicro) => "apparmor-parser",
            (Package::ApparmorParser, _) => "apparmor",
            (Package::Modules(kernel), Family::Debian) if self.matches_id("ubuntu") => {
                return format!("linux-modules-extra-{kernel}");
            }
            (Package::Modules(kernel), Family::Debian) => return format!("linux-image-{kernel}"),
            (Package::Modules(kernel), Family::Rhel(8 | 9)) if self.id != "amzn" => {
                return format!("kernel-modules-{kernel}");
            }
            (Package::Modules(kernel), Family::Rhel(9..)) => {
                return format!("kernel-modules-extra-{kernel}");
            }
            (Package::Modules(kernel), Family::Rhel(_) | Family::Euler) => {
                return format!("kernel-{kernel}");
            }
            (Package::Modules(kernel), Family::Alpine) => {
                if kernel.ends_with("virt") {
                    "linux-virt"
                } else {
                    "linux-lts"
                }
            }
            (Package::Modules(_), _) => "kernel-default",
            (Package::Executable("awk"), _) => "gawk",
            (Package::Executable("modprobe"), _) => "kmod",
            (Package::Executable("find"), _) => "findutils",
            (Package::Executable("ip"), Family::Rhel(_) | Family::Euler) => "iproute",
            (Package::Executable("ip"), _) => "iproute2",
            (Package::Executable("docker"), Family::Debian) => "docker.io",
            (
                Package::Executable(
                    "sha256sum" | "mktemp" | "tr" | "cut" | "head" | "dd" | "install" | "tee"
                    | "env" | "id" | "uname",
                ),
                _,
            ) => "coreutils",
            (Package::Executable(name), _) => name,
        };
        name.to_owned()
    }

    /// Where a site's CA goes, and the command that activates it.
    pub fn get_trust_anchor_setup(&self) -> (&'static str, &'static str) {
        match self.get_family() {
            Family::Rhel(_) | Family::Euler => {
                ("/etc/pki/ca-trust/source/anchors", "update-ca-trust")
            }
            Family::Suse | Family::SuseMicro => {
                ("/etc/pki/trust/anchors", "update-ca-certificates")
            }
            _ => ("/usr/local/share/ca-certificates", "update-ca-certificates"),
        }
    }

    /// The day on which free security updates end, as `YYYY-MM-DD`.
    pub fn get_end_of_life(&self) -> Option<String> {
        let (major, minor) = (
            self.get_major_version(),
            self.version
                .split('.')
                .nth(1)
                .and_then(|minor| minor.parse::<u32>().ok()),
        );
        let date = match (self.id.as_str(), major) {
            (_, 0) => return None,
            ("ubuntu", year) if year % 2 == 0 && minor == Some(4) => {
                return Some(format!("{}-05-31", 2005 + year.min(99)));
            }
            ("ubuntu", year) => {
                return Some(format!(
                    "{}-{}-31",
                    2001 + year.min(99),
                    if minor == Some(4) { "01" } else { "07" }
                ));
            }
            ("debian", ..=9) => "2022-06-30",
            ("debian", 10) => "2024-06-30",
            ("debian", 11) => "2026-08-31",
            ("debian", 12) => "2028-06-30",
            ("centos", 8) if !self.name.contains("Stream") => "2021-12-31",
            ("centos", 8) => "2024-05-31",
            ("centos", 9) => "2027-05-31",
            ("centos" | "rhel", 7) | ("sles", 12) => {
                if major == 7 {
                    "2024-06-30"
                } else {
                    "2024-10-31"
                }
            }
            ("ol", 7) => "2024-12-31",
            ("rhel" | "rocky" | "almalinux", 8) => "2029-05-31",
            ("amzn", 2) => "2026-06-30",
            ("opensuse-leap", 15) => {
                if minor == Some(6) {
                    "2026-04-30"
                } else {
                    "2024-12-31"
                }
            }
            _ => return None,
        };
        Some(date.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_distribution_gets_its_own_command() {
        for (release, command) in [
            (
                "ID=ubuntu\nID_LIKE=debian\nVERSION_ID=\"24.04\"",
                "apt-get install -y iptables",
            ),
            (
                "ID=\"centos\"\nID_LIKE=\"rhel fedora\"\nVERSION_ID=\"7\"",
                "yum install -y iptables",
            ),
            (
                "ID=almalinux\nID_LIKE=\"rhel centos\"\nVERSION_ID=8.10",
                "dnf install -y iptables",
            ),
            (
                "ID=\"rocky\"\r\nID_LIKE=\"rhel\"\r\nVERSION_ID=\"10.0\"\r\n",
                "dnf install -y iptables-nft",
            ),
            (
                "ID=amzn\nID_LIKE=\"centos rhel\"\nVERSION_ID=2",
                "yum install -y iptables",
            ),
            (
                "ID=amzn\nID_LIKE=fedora\nVERSION_ID=2023",
                "dnf install -y iptables-nft",
            ),
            (
                "ID=sles\nID_LIKE=suse\nVERSION_ID=15.6",
                "zypper install -y iptables",
            ),
            (
                "ID=sl-micro\nID_LIKE=suse\nVERSION_ID=6.1",
                "transactional-update --non-interactive pkg install iptables",
            ),
            (
                "ID=sles\nVERSION_ID=16.0\nVARIANT_ID=transactional",
                "transactional-update --non-interactive pkg install iptables",
            ),
            (
                "ID=\"openEuler\"\nVERSION_ID=22.03",
                "yum install -y iptables",
            ),
            ("ID=kylin\nVERSION_ID=V10", "yum install -y iptables"),
            (
                "ID=kylin\nID_LIKE=debian\nVERSION_ID=v10",
                "apt-get install -y iptables",
            ),
            ("ID=alpine\nVERSION_ID=3.21.0", "apk add iptables"),
        ] {
            assert_eq!(
                Os::parse(release)
                    .build_install_command(&[Package::Iptables])
                    .unwrap()
                    .join(" "),
                command
            );
        }
        assert_eq!(
            Os::parse("ID=nixos").build_install_command(&[Package::Iptables]),
            None
        );
    }
}
