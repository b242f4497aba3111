//! Lists the firewall's rules, from whichever backends the kernel already has.

use std::io::{self, ErrorKind};
use std::time::Duration;

use futures_util::future::join_all;

use super::MAX_RULESET_BYTES;
use super::modules::is_in_kernel;
use super::netfilter::NetlinkDump;
use super::process::run_subprocess;
use crate::facts::host::{Machine, Ruleset};
use crate::model::firewall::{Links, Table, iptables, nftables};
use crate::model::linux::files::Program;
use crate::rootfs::RootFs;
use crate::rootfs::systemd::is_enabled;
use crate::util::fact::{Fact, UndecidedCause, inconclusive, undecided};
use crate::util::io_error::format_io_error;

const IPTABLES_TABLES: [&str; 5] = ["filter", "nat", "mangle", "raw", "security"];

/// Saved rules, and the unit that loads them at boot.
const SAVED_RULES: [(&str, &str); 2] = [
    ("/etc/sysconfig/iptables", "iptables.service"),
    ("/etc/iptables/rules.v4", "netfilter-persistent.service"),
];

/// Each tool, and the file that names its legacy tables.
const LEGACY_TABLE_LISTS: [(&str, &str); 2] = [
    ("iptables", "/proc/net/ip_tables_names"),
    ("ip6tables", "/proc/net/ip6_tables_names"),
];

const NFTABLES_SCRIPTS: [&str; 2] = ["/etc/nftables.conf", "/etc/sysconfig/nftables.conf"];
const MAX_DUMP_ATTEMPTS: usize = 3;

pub async fn read_ruleset(root: &RootFs, machine: &Machine, timeout: Duration) -> Fact<Ruleset> {
    if !root.is_live() {
        return read_saved_ruleset(root);
    }
    // Listing a backend that is not loaded would load it, and it has no rules.
    let has_nftables = is_in_kernel(root, machine, "nf_tables");
    if !machine.is_root && (has_nftables || root.exists("/proc/net/ip_tables_names")) {
        return undecided(
            UndecidedCause::NeedsRoot,
            "reading the firewall's rules needs root",
        );
    }
    let reader = RulesetReader { root, timeout };
    let read_nftables = async {
        if has_nftables {
            reader.read_nftables().await
        } else {
            Ok(Vec::new())
        }
    };
    let (legacy_tables, nftables_tables) = tokio::join!(reader.read_legacy(), read_nftables);
    let mut tables = legacy_tables?;
    tables.extend(nftables_tables?);
    Ok(Ruleset { tables })
}

/// The rules that an image will load at boot.
fn read_saved_ruleset(root: &RootFs) -> Fact<Ruleset> {
    if is_enabled(root, "nftables.service") {
        for path in NFTABLES_SCRIPTS {
            if may_block_packets(&root.read_text(path)?.unwrap_or_default()) {
                return inconclusive(format!(
                    "{path} is loaded at boot, and its rules can only be followed on a booted machine"
                ));
            }
        }
    }
    let mut tables = Vec::new();
    for (path, unit) in SAVED_RULES {
        if is_enabled(root, unit) {
            let rules = root.read_text(path)?.unwrap_or_default();
            tables.extend(iptables::parse(&rules, "iptables"));
        }
    }
    Ok(Ruleset { tables })
}

fn may_block_packets(nftables_script: &str) -> bool {
    nftables_script
        .lines()
        .filter_map(|line| line.split('#').next())
        .flat_map(|line| line.split([' ', '\t', ';']))
        .any(|word| matches!(word, "drop" | "reject" | "include"))
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Backend {
    Legacy,
    Nft,
}

struct RulesetReader<'a> {
    root: &'a RootFs,
    timeout: Duration,
}

impl RulesetReader<'_> {
    async fn run_iptables_save(&self, tool: &str, backend: Backend) -> Fact<Vec<Table>> {
        // The plain name serves where it is this backend's, as before iptables 1.8.
        let is_default = match self.root.find_program(tool) {
            Program::Found { target, .. } => target.contains("nft") == (backend == Backend::Nft),
            Program::Broken(_) | Program::Absent => false,
        };
        let variant = if is_default {
            tool.to_owned()
        } else {
            format!("{tool}-{backend}")
        };
        let program = self.root.find_program(&format!("{variant}-save"));
        let Some(executable) = program.path() else {
            return inconclusive(format!(
                "there are {backend} rules, and no {tool}-save to list them"
            ));
        };
        match run_subprocess(self.root, executable, &[], self.timeout, MAX_RULESET_BYTES).await {
            Ok(output) if output.succeeded() => Ok(iptables::parse(&output.stdout, &variant)),
            Ok(output) => inconclusive(format!(
                "{variant}-save failed with {}",
                output.format_failure()
            )),
            Err(error) => undecided(error.get_cause(), format!("{variant}-save {error}")),
        }
    }

    async fn read_legacy(&self) -> Fact<Vec<Table>> {
        let mut listings = Vec::new();
        for (tool, path) in LEGACY_TABLE_LISTS {
            let table_names = self.root.read_text(path)?.unwrap_or_default();
            if table_names.lines().any(|name| name != "nat") {
                listings.push(self.run_iptables_save(tool, Backend::Legacy));
            }
        }
        let mut tables = Vec::new();
        for listing in join_all(listings).await {
            tables.extend(listing?);
        }
        Ok(tables)
    }

    async fn read_nftables(&self) -> Fact<Vec<Table>> {
        let build_error = |cause, detail: &str| {
            undecided(cause, format!("cannot list the nftables rules: {detail}"))
        };
        let retry_dump = async {
            for _ in 0..MAX_DUMP_ATTEMPTS {
                let error = match self.dump_nftables().await {
                    Ok(tables) => return Ok(tables),
                    Err(error) => error,
                };
                let cause = match error.kind() {
                    // A table or set that has gone since it was listed is a change too.
                    ErrorKind::Interrupted | ErrorKind::NotFound => continue,
                    ErrorKind::PermissionDenied => UndecidedCause::NeedsRoot,
                    _ => UndecidedCause::Inconclusive,
                };
                return build_error(cause, &format_io_error(&error));
            }
            build_error(UndecidedCause::Transient, "they keep changing")
        };
        tokio::time::timeout(self.timeout, retry_dump)
            .await
            .unwrap_or_else(|_| build_error(UndecidedCause::Transient, "it takes too long"))
    }

    /// iptables' own tables are listed by iptables too, since the kernel gives its matches only as opaque bytes.
    async fn dump_nftables(&self) -> io::Result<Vec<Table>> {
        let mut dump = NetlinkDump::request_chains().await?;
        let outlines = nftables::parse(&dump.bytes, &Links::default());
        let (mut tables, ipv6_tables) = tokio::join!(
            self.read_iptables_nft(&outlines, "ip", "iptables"),
            self.read_iptables_nft(&outlines, "ip6", "ip6tables"),
        );
        tables.extend(ipv6_tables);
        let filtering_tables: Vec<_> = outlines.iter().filter(|table| can_filter(table)).collect();
        for table in &filtering_tables {
            let (family, name) = split_table_name(table);
            dump.request_table_content(family, name).await?;
        }
        let links = if filtering_tables.is_empty() {
            Links::default()
        } else {
            list_links()
        };
        let mut native_tables = nftables::parse(&dump.finish().await?, &links);
        for native in &mut native_tables {
            let (_, name) = split_table_name(native);
            let is_same_table =
                |saved: &&mut Table| saved.name == name && saved.ipv6 == native.ipv6;
            if let Some(saved) = tables.iter_mut().find(is_same_table) {
                saved.merge_native(native);
            }
        }
        tables.extend(native_tables);
        Ok(tables)
    }

    /// Where this fails, the netlink dump still has the rules, with opaque matches.
    async fn read_iptables_nft(&self, outlines: &[Table], family: &str, tool: &str) -> Vec<Table> {
        let is_in_use = outlines
            .iter()
            .map(split_table_name)
            .any(|(table_family, name)| table_family == family && IPTABLES_TABLES.contains(&name));
        if !is_in_use {
            return Vec::new();
        }
        self.run_iptables_save(tool, Backend::Nft)
            .await
            .unwrap_or_default()
    }
}

/// Kubernetes fills iptables' nat table with rules that block nothing.
fn can_filter(table: &Table) -> bool {
    let (_, table_name) = split_table_name(table);
    table.chains.iter().any(|(name, chain)| {
        let is_iptables_nat = table_name == "nat" && iptables::get_builtin_hook(name).is_some();
        chain.hook.is_some() && !is_iptables_nat
    })
}

/// The family and the name of a table from the netlink dump.
fn split_table_name(table: &Table) -> (&str, &str) {
    table.name.split_once(' ').unwrap_or_default()
}

fn list_links() -> Links {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    Links::new(
        interfaces
            .filter_map(|interface| Some((interface.name, interface.index?)))
            .collect(),
    )
}
