//! The host's part of [`FactsBuilder`].

use super::FactsBuilder;
use crate::facts::host::{
    ClockDiscipline, Disk, InotifyUsage, Iptables, Listener, Module, Quota, Ruleset, Unit,
};
use crate::facts::request::{FactRequest, Observation};
use crate::model::cluster::ports::Protocol;
use crate::model::linux::files::{FileEntry, Program};
use crate::model::linux::network::Interface;

pub const GB: u64 = 1_000_000_000;

/// A 100 GB root file system.
pub fn build_disk(free: u64) -> Disk {
    Disk {
        mount_point: "/".into(),
        kind: "ext4",
        free_bytes: free,
        total_bytes: 100 * GB,
        free_inodes: Some(1_000_000),
        total_inodes: Some(2_000_000),
        is_noexec: false,
        is_read_only: false,
    }
}

fn build_program(name: &str) -> Program {
    let path = if name.contains('/') {
        name.to_owned()
    } else {
        format!("/usr/bin/{name}")
    };
    Program::Found {
        target: path.clone(),
        path,
    }
}

fn build_interfaces(addresses: &[(&str, &str)]) -> Observation {
    let build = |(name, network): &(&str, &str)| Interface {
        name: (*name).to_owned(),
        network: network.parse().unwrap(),
        mtu: Some(1500),
        is_up: true,
    };
    Observation::Interfaces(addresses.iter().map(build).collect())
}

fn get_default_text(path: &str) -> Option<&'static str> {
    match path {
        "/proc/meminfo" => Some("MemTotal: 3800000 kB\nMemAvailable: 3000000 kB"),
        "/sys/devices/system/cpu/online" => Some("0-1"),
        "/sys/fs/cgroup/cgroup.controllers" => Some("cpuset cpu io memory pids"),
        "/proc/net/route" => Some("eth0 00000000 010200C0 0003 0 0 0 00000000 0 0 0"),
        "/proc/swaps" => Some("Filename\n/swap file 1 0 -2"),
        "/etc/resolv.conf" => Some("nameserver 192.0.2.2"),
        _ if path.starts_with("/proc/sys/") => Some("0"),
        _ => None,
    }
}

pub(super) fn build_default_observation(request: &FactRequest) -> Option<Observation> {
    Some(match request {
        FactRequest::File(path) => Observation::File(get_default_text(path).map(str::to_owned)),
        FactRequest::Entry(path) if path == "/dev/kmsg" => Observation::Entry(Some(FileEntry {
            is_directory: false,
            size: 0,
            is_executable: false,
        })),
        FactRequest::Entry(_) => Observation::Entry(None),
        FactRequest::Listing(_) => Observation::Listing(Vec::new()),
        FactRequest::FilesIn(_) => Observation::FilesIn(Vec::new()),
        FactRequest::Program(name) if name == "modprobe" => {
            Observation::Program(build_program(name))
        }
        FactRequest::Program(_) => Observation::Program(Program::Absent),
        FactRequest::Module(_) => Observation::Module(Module::Loadable),
        FactRequest::Disk(_) => Observation::Disk(build_disk(50 * GB)),
        FactRequest::Unit(_) => Observation::Unit(Unit::default()),
        FactRequest::Listeners(..) => Observation::Listeners(Vec::new()),
        FactRequest::Interfaces => build_interfaces(&[("eth0", "192.0.2.100/24")]),
        FactRequest::ClockDiscipline => Observation::ClockDiscipline(ClockDiscipline {
            is_synchronized: true,
            max_error: 0.01,
        }),
        FactRequest::Inotify => Observation::Inotify(InotifyUsage {
            instances: Quota {
                used: 9,
                limit: 128,
            },
            watches: Quota {
                used: 99,
                limit: 8192,
            },
        }),
        FactRequest::Iptables => Observation::Iptables(Iptables {
            program: build_program("iptables"),
            banner: Ok("iptables v1.8.9 (nf_tables)".into()),
        }),
        FactRequest::Firewall => Observation::Firewall(Ruleset::default()),
        _ => return None,
    })
}

impl FactsBuilder {
    fn with_entry(self, path: &str, is_directory: bool) -> Self {
        let entry = FileEntry {
            is_directory,
            size: 1,
            is_executable: false,
        };
        self.with_observation(
            FactRequest::Entry(path.into()),
            Ok(Observation::Entry(Some(entry))),
        )
    }

    pub fn with_file(self, path: &str, text: &str) -> Self {
        self.with_entry(path, false).with_observation(
            FactRequest::File(path.into()),
            Ok(Observation::File(Some(text.into()))),
        )
    }

    pub fn without_file(self, path: &str) -> Self {
        self.with_observation(FactRequest::File(path.into()), Ok(Observation::File(None)))
    }

    /// `files` are names, each with its text.
    pub fn with_directory(self, path: &str, files: &[(&str, &str)]) -> Self {
        let names = files.iter().map(|(name, _)| (*name).to_owned()).collect();
        let texts = files
            .iter()
            .map(|(name, text)| (format!("{path}/{name}"), (*text).to_owned()))
            .collect();
        self.with_entry(path, true)
            .with_observation(
                FactRequest::Listing(path.into()),
                Ok(Observation::Listing(names)),
            )
            .with_observation(
                FactRequest::FilesIn(path.into()),
                Ok(Observation::FilesIn(texts)),
            )
    }

    pub fn with_program(self, name: &str) -> Self {
        self.with_observation(
            FactRequest::Program(name.into()),
            Ok(Observation::Program(build_program(name))),
        )
    }

    pub fn with_disk(self, path: &str, disk: Disk) -> Self {
        self.with_observation(FactRequest::Disk(path.into()), Ok(Observation::Disk(disk)))
    }

    pub fn with_unit(self, name: &str, unit: Unit) -> Self {
        self.with_observation(FactRequest::Unit(name.into()), Ok(Observation::Unit(unit)))
    }

    pub fn with_active_unit(self, name: &str) -> Self {
        self.with_unit(
            name,
            Unit {
                is_installed: true,
                is_enabled: true,
                active: true,
                ..Unit::default()
            },
        )
    }

    pub fn with_listener(self, protocol: Protocol, socket: &str, process: Option<&str>) -> Self {
        let listener = Listener {
            socket: socket.parse().unwrap(),
            process: process.map(|name| (name.into(), 7)),
        };
        let request = FactRequest::Listeners(protocol, listener.socket.port());
        self.with_observation(request, Ok(Observation::Listeners(vec![listener])))
    }

    /// Each interface's name, and its address with the prefix length.
    pub fn with_interfaces(self, addresses: &[(&str, &str)]) -> Self {
        self.with_observation(FactRequest::Interfaces, Ok(build_interfaces(addresses)))
    }
}
