//! Name resolution as Go's own resolver does it: the hosts file and resolv.conf, and no NSS.

use std::cell::RefCell;
use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::{join_all, maybe_done, select_ok};
use hickory_resolver::Resolver;
use hickory_resolver::config::{NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::{DnsError, NetError};
use hickory_resolver::proto::op::ResponseCode;
use hickory_resolver::proto::rr::RecordType;
use tokio::io::Interest;
use tokio::net::UdpSocket;
use tokio::sync::OnceCell;
use tokio::time::{sleep, timeout};

use crate::model::dns::{HOSTS, LookupResult, ResolvConf};
use crate::model::linux::network::find_hosts_entries;
use crate::rootfs::RootFs;
use crate::timing::{CLOSED_PORT_PROBE_DELAY, SLOW_ANSWER_TIMEOUT};
use crate::util::sanitize::{excerpt, sanitize};

type Cache<K, V> = RefCell<HashMap<K, Rc<OnceCell<V>>>>;

pub struct Dns {
    pub config: ResolvConf,
    /// The `hosts:` line of nsswitch.conf.
    pub sources: Vec<String>,
    /// The hosts file that a script will write. It may be known only in part.
    planned_hosts: String,
    current_hosts: String,
    timeout: Duration,
    answers: Cache<(IpAddr, String), LookupResult>,
    resolved: Cache<String, LookupResult>,
    /// For each nameserver whose query has completed or timed out: whether it ever answered.
    has_answered: RefCell<HashMap<IpAddr, bool>>,
}

impl Dns {
    /// `planned_hosts` is the hosts file that a script will write first.
    pub fn new(root: &RootFs, planned_hosts: Option<String>, timeout: Duration) -> Self {
        let nsswitch = root.read_text_or_empty("/etc/nsswitch.conf");
        let sources = nsswitch
            .lines()
            .find_map(|line| line.trim().strip_prefix("hosts:"))
            .unwrap_or_default();
        Self {
            config: ResolvConf::parse(&root.read_text_or_empty("/etc/resolv.conf")),
            sources: sources
                .split('#')
                .take(1)
                .flat_map(str::split_whitespace)
                .map(str::to_owned)
                .collect(),
            planned_hosts: planned_hosts.unwrap_or_default(),
            current_hosts: root.read_text_or_empty(HOSTS),
            timeout,
            answers: Cache::default(),
            resolved: Cache::default(),
            has_answered: RefCell::default(),
        }
    }

    pub fn lookup_hosts_file(&self, name: &str) -> Vec<IpAddr> {
        let planned = find_hosts_entries(&self.planned_hosts, name);
        if planned.is_empty() {
            find_hosts_entries(&self.current_hosts, name)
        } else {
            planned
        }
    }

    pub async fn resolve(&self, name: &str) -> LookupResult {
        let cell = self
            .resolved
            .borrow_mut()
            .entry(name.to_owned())
            .or_default()
            .clone();
        let resolve = async || {
            let entries = self.lookup_hosts_file(name);
            let hosts_first = self
                .sources
                .iter()
                .find(|source| *source == "files" || *source == "dns")
                .is_none_or(|first| first == "files");
            if hosts_first && !entries.is_empty() {
                return LookupResult::Addresses(entries);
            }
            let (_, answer) = self.search(&self.config, name).await;
            if answer.addresses().is_empty() && !entries.is_empty() {
                LookupResult::Addresses(entries)
            } else {
                answer
            }
        };
        cell.get_or_init(resolve).await.clone()
    }

    /// Goes through the search list. Returns the full name that matched, or the answer for the name itself.
    pub async fn search(&self, config: &ResolvConf, name: &str) -> (String, LookupResult) {
        let mut bare_name_answer = LookupResult::Timeout;
        for candidate in config.list_candidates(name) {
            let answer = self.query_in_order(&config.servers, &candidate).await;
            if let LookupResult::Addresses(_) = answer {
                return (candidate, answer);
            }
            if candidate.trim_end_matches('.') == name.trim_end_matches('.') {
                bare_name_answer = answer;
            }
        }
        (name.to_owned(), bare_name_answer)
    }

    /// Queries all `servers` at once, and returns the first final answer in their order.
    async fn query_in_order(&self, servers: &[IpAddr], name: &str) -> LookupResult {
        let servers = if servers.is_empty() {
            &[IpAddr::V4(Ipv4Addr::LOCALHOST)]
        } else {
            servers
        };
        let in_order = async {
            let mut last = LookupResult::Timeout;
            for server in servers {
                last = self.query_cached(*server, name).await;
                if last.is_final() {
                    break;
                }
            }
            last
        };
        let any_addresses = select_ok(servers.iter().map(|server| {
            Box::pin(async {
                let answer = self.query_cached(*server, name).await;
                if answer.addresses().is_empty() {
                    Err(())
                } else {
                    Ok(answer)
                }
            })
        }));
        tokio::select! {
            biased;
            answer = in_order => answer,
            (Ok((answer, _)), ()) = async { tokio::join!(any_addresses, sleep(SLOW_ANSWER_TIMEOUT)) } => answer,
        }
    }

    /// The answer of each nameserver, as if it were the only one.
    pub async fn query_each_nameserver(&self, name: &str) -> Vec<(IpAddr, LookupResult)> {
        let query_alone = async |server: &IpAddr| {
            let config = ResolvConf {
                servers: vec![*server],
                ..self.config.clone()
            };
            let (_, answer) = self.search(&config, name).await;
            (*server, answer)
        };
        join_all(self.config.servers.iter().map(query_alone)).await
    }

    async fn query_cached(&self, server: IpAddr, name: &str) -> LookupResult {
        let cell = self
            .answers
            .borrow_mut()
            .entry((server, name.to_owned()))
            .or_default()
            .clone();
        let query = async || {
            // A dead nameserver costs one timeout, for any number of queries.
            if self.has_answered.borrow().get(&server) == Some(&false) {
                return LookupResult::Timeout;
            }
            let answer = tokio::select! {
                answer = Box::pin(self.query(server, name)) => answer,
                Ok(()) = wait_for_closed_port(server) => LookupResult::Unreachable,
                () = sleep(self.timeout) => LookupResult::Timeout,
            };
            *self.has_answered.borrow_mut().entry(server).or_default() |=
                answer != LookupResult::Timeout;
            tracing::debug!("{server} on {}: {answer}", sanitize(name));
            answer
        };
        cell.get_or_init(query).await.clone()
    }

    async fn query(&self, server: IpAddr, name: &str) -> LookupResult {
        let config = ResolverConfig::from_name_servers(vec![NameServerConfig::udp_and_tcp(server)]);
        let mut builder = Resolver::builder_with_config(config, TokioRuntimeProvider::default());
        let options = builder.options_mut();
        options.timeout = self.timeout;
        options.attempts = 0;
        options.cache_size = 0;
        options.use_hosts_file = ResolveHosts::Never;
        options.os_port_selection = true;
        let Ok(resolver) = builder.build() else {
            return LookupResult::Unreachable;
        };
        let lookup = async |record_type| match resolver.lookup(name, record_type).await {
            Ok(lookup) => LookupResult::Addresses(
                lookup
                    .answers()
                    .iter()
                    .filter_map(|record| record.data.ip_addr())
                    .collect(),
            ),
            Err(NetError::Dns(DnsError::NoRecordsFound(no_records)))
                if no_records.response_code == ResponseCode::NXDomain =>
            {
                LookupResult::NxDomain
            }
            Err(NetError::Dns(DnsError::NoRecordsFound(_))) => LookupResult::NoAddress,
            Err(NetError::Dns(DnsError::ResponseCode(code))) => {
                LookupResult::Error(format!("{code:?}").to_uppercase())
            }
            Err(NetError::Timeout) => LookupResult::Timeout,
            Err(NetError::Io(_) | NetError::NoConnections) => LookupResult::Unreachable,
            Err(other) => LookupResult::Error(excerpt(&other.to_string())),
        };
        let mut v6 = std::pin::pin!(maybe_done(lookup(RecordType::AAAA)));
        let v4 = tokio::select! {
            answer = lookup(RecordType::A) => answer,
            answer = async { v6.as_mut().await; std::future::pending().await } => answer,
        };
        // Some nameservers never answer for IPv6.
        let v6_timeout = if v4.is_final() {
            SLOW_ANSWER_TIMEOUT
        } else {
            Duration::ZERO
        };
        timeout(v6_timeout, v6.as_mut()).await.ok();
        let mut addresses = [
            v4.addresses(),
            v6.take_output()
                .as_ref()
                .map_or(&[], LookupResult::addresses),
        ]
        .concat();
        addresses.sort();
        if !addresses.is_empty() {
            return LookupResult::Addresses(addresses);
        }
        match v4 {
            LookupResult::Addresses(_) => LookupResult::NoAddress,
            other => other,
        }
    }
}

/// Returns `Ok` on an ICMP error from port 53 of `server`. hickory's sockets do not receive such errors.
async fn wait_for_closed_port(server: IpAddr) -> std::io::Result<()> {
    sleep(CLOSED_PORT_PROBE_DELAY).await;
    let socket = connect_udp(SocketAddr::new(server, 53)).await?;
    socket.send(&[]).await?;
    socket.ready(Interest::ERROR).await.map(drop)
}

/// Connecting a UDP socket sends nothing.
pub async fn connect_udp(destination: SocketAddr) -> std::io::Result<UdpSocket> {
    let local_address: IpAddr = if destination.is_ipv4() {
        Ipv4Addr::UNSPECIFIED.into()
    } else {
        Ipv6Addr::UNSPECIFIED.into()
    };
    let socket = UdpSocket::bind((local_address, 0)).await?;
    socket.connect(destination).await?;
    Ok(socket)
}
