//! The distribution and its Kubernetes version.

use std::fmt;
use std::str::FromStr;

/// Where K3s's installer puts the executable: in the second when the first is read-only.
pub const K3S_BIN_DIRECTORIES: [&str; 2] = ["/usr/local/bin", "/opt/bin"];

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum, serde::Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Distro {
    #[default]
    Rke2,
    K3s,
}

impl Distro {
    pub const ALL: [Self; 2] = [Self::Rke2, Self::K3s];

    /// As in paths and unit names.
    pub fn get_executable_name(self) -> &'static str {
        match self {
            Self::Rke2 => "rke2",
            Self::K3s => "k3s",
        }
    }

    /// As in the names of environment variables.
    pub fn format_variable(self, suffix: &str) -> String {
        format!("{}_{suffix}", self.get_executable_name().to_uppercase())
    }

    /// Unless `data-dir` is set.
    pub fn get_default_data_dir(self) -> String {
        format!("/var/lib/rancher/{}", self.get_executable_name())
    }

    pub fn get_join_port(self) -> u16 {
        match self {
            Self::Rke2 => 9345,
            Self::K3s => 6443,
        }
    }

    pub fn get_unit_name(self, is_server: bool) -> &'static str {
        match (self, is_server) {
            (Self::Rke2, true) => "rke2-server",
            (Self::Rke2, false) => "rke2-agent",
            (Self::K3s, true) => "k3s",
            (Self::K3s, false) => "k3s-agent",
        }
    }
}

impl fmt::Display for Distro {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::Rke2 { "RKE2" } else { "K3s" })
    }
}

/// From `1.35` to `v1.35.2+k3s1`.
#[derive(Clone, Debug, PartialEq)]
pub struct Version {
    pub minor: u32,
    pub patch: Option<u32>,
    /// Such as `-rc1`.
    pre_release: String,
    /// Such as `rke2r1`.
    build: Option<String>,
}

impl Version {
    pub fn distro(&self) -> Option<Distro> {
        Distro::ALL.into_iter().find(|distro| {
            self.build
                .as_ref()
                .is_some_and(|build| build.starts_with(distro.get_executable_name()))
        })
    }

    /// Whether this version lacks a change. `first_releases` holds the minor and patch number of the first release
    /// that has it on each branch, in order. Later branches have it, and earlier ones do not.
    pub fn predates(&self, first_releases: &[(u32, u32)]) -> bool {
        match first_releases
            .iter()
            .find(|(minor, _)| *minor >= self.minor)
        {
            Some((minor, patch)) => {
                self.minor < *minor || self.patch.is_some_and(|own| own < *patch)
            }
            None => false,
        }
    }

    /// The release's name, when the version is complete.
    pub fn format_release(&self) -> Option<String> {
        (self.patch.is_some() && self.distro().is_some()).then(|| self.to_string())
    }

    pub fn format_image_tag(&self) -> Option<String> {
        self.format_release()
            .map(|release| release.replace('+', "-"))
    }
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pattern = regex_lite::Regex::new(
            r"^[vV]?1\.(\d+)(?:\.(\d+))?(-rc\d+)?(?:(?:[+-]|%2[bB])((?:rke2r|k3s)\d+))?$",
        )
        .expect("a fixed pattern");
        let parts = pattern.captures(text.trim());
        let version = parts.and_then(|parts| {
            let part = |index| parts.get(index).map(|part| part.as_str().to_owned());
            Some(Self {
                minor: parts[1].parse().ok()?,
                patch: part(2).and_then(|patch| patch.parse().ok()),
                pre_release: part(3).unwrap_or_default(),
                build: part(4),
            })
        });
        version.ok_or("expected a version such as v1.33.5+rke2r1 or 1.33")
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let patch = self.patch.map_or_default(|patch| format!(".{patch}"));
        let build = self
            .build
            .as_ref()
            .map_or_default(|build| format!("+{build}"));
        write!(f, "v1.{}{patch}{}{build}", self.minor, self.pre_release)
    }
}
