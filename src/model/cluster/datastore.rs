//! The hosts that a `datastore-endpoint` names.

use url::Url;

#[derive(Debug, PartialEq)]
pub struct Datastore {
    /// One `http://host:port` for each server, with no credentials.
    pub servers: Vec<Url>,
    /// etcd's gRPC client reads `HTTPS_PROXY`. The other drivers always connect directly.
    pub honors_proxy: bool,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum EndpointError {
    #[error("datastore-endpoint names a local file or socket")]
    Local,
    /// No part of it may be resolved, since that part could belong to the password.
    #[error("the host in datastore-endpoint could not be determined, so it was not contacted")]
    Ambiguous,
}

const MAX_SERVERS: usize = 16;
const ETCD_PORT: u16 = 2379;
const MYSQL_PORT: u16 = 3306;
const NATS_PORT: u16 = 4222;
const POSTGRES_PORT: u16 = 5432;

impl Datastore {
    pub fn parse(endpoint: &str) -> Result<Self, EndpointError> {
        let (scheme, address) = endpoint.split_once("://").ok_or(EndpointError::Ambiguous)?;
        // With only a scheme, kine uses the database's default socket.
        if address.is_empty() {
            return Err(EndpointError::Local);
        }
        let servers = match scheme {
            "sqlite" | "unix" | "unixs" => return Err(EndpointError::Local),
            "mysql" => vec![parse_mysql_dsn(address)?],
            "postgres" | "postgresql" => vec![parse_server_url(endpoint, POSTGRES_PORT)?],
            // Without `noEmbed`, kine may start a NATS server of its own at that address.
            "nats" if !address.contains("noEmbed") => return Err(EndpointError::Ambiguous),
            "nats" => parse_url_list(endpoint, NATS_PORT)?,
            "http" | "https" => parse_url_list(endpoint, ETCD_PORT)?,
            _ => return Err(EndpointError::Ambiguous),
        };
        Ok(Self {
            servers,
            honors_proxy: matches!(scheme, "http" | "https"),
        })
    }
}

fn parse_url_list(list: &str, default_port: u16) -> Result<Vec<Url>, EndpointError> {
    // A comma may be part of a password.
    if list.contains('@') {
        return Ok(vec![parse_server_url(list, default_port)?]);
    }
    let urls = list.split(',').take(MAX_SERVERS);
    urls.map(|url| parse_server_url(url, default_port))
        .collect()
}

/// `[user[:password]@][tcp(host[:port])]/database`, which is not a URL.
fn parse_mysql_dsn(dsn: &str) -> Result<Url, EndpointError> {
    let address = dsn.rsplit_once('@').map_or(dsn, |(_, address)| address);
    if address.starts_with("unix(") {
        return Err(EndpointError::Local);
    }
    let (authority, _) = address
        .strip_prefix("tcp(")
        .and_then(|rest| rest.split_once(')'))
        .ok_or(EndpointError::Ambiguous)?;
    parse_server_url(&format!("mysql://{authority}"), MYSQL_PORT)
}

fn parse_server_url(text: &str, default_port: u16) -> Result<Url, EndpointError> {
    let (_, address) = text.split_once("://").ok_or(EndpointError::Ambiguous)?;
    // Under a scheme that it does not know, the parser keeps the ports 80 and 443.
    let url = Url::parse(&format!("tcp://{address}")).or(Err(EndpointError::Ambiguous))?;
    let host = url.host_str().ok_or(EndpointError::Ambiguous)?;
    let has_truncated_userinfo = url[url::Position::BeforePath..].contains('@');
    let has_address_parameter = url
        .query_pairs()
        .any(|(name, _)| matches!(&*name, "host" | "hostaddr" | "port"));
    if has_truncated_userinfo || has_address_parameter || host.contains(',') {
        return Err(EndpointError::Ambiguous);
    }
    let port = url.port().unwrap_or(default_port);
    Url::parse(&format!("http://{host}:{port}")).or(Err(EndpointError::Ambiguous))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::url::format_authority;

    #[test]
    fn each_driver_gives_its_hosts_and_ports() {
        for (endpoint, expected) in [
            ("postgres://u:p@db/k3s?sslmode=disable", &["db:5432"][..]),
            ("postgresql://[2001:db8::1]:80/k3s", &["[2001:db8::1]:80"]),
            ("mysql://u:p/?@x@tcp(db)/k3s", &["db:3306"]),
            ("mysql://tcp(192.0.2.1:6033)/k3s", &["192.0.2.1:6033"]),
            ("https://a:2379,https://b:443", &["a:2379", "b:443"]),
            ("nats://u:a,b@queue?noEmbed", &["queue:4222"]),
        ] {
            let servers = Datastore::parse(endpoint).unwrap().servers;
            let actual: Vec<_> = servers.iter().map(format_authority).collect();
            assert_eq!(actual, expected);
        }
    }

    #[test]
    fn local_and_ambiguous_endpoints_give_no_host() {
        for endpoint in ["sqlite://a.db", "postgres://", "mysql://u@unix(/s)/k3s"] {
            assert_eq!(Datastore::parse(endpoint), Err(EndpointError::Local));
        }
        for endpoint in [
            "postgres://user:123/rest@db/k3s",
            "postgres://user:a@b#c@db/k3s",
            "postgres://a,b/k3s",
            "postgres://a/k3s?host=b",
            "mysql://u:p@db/k3s",
            "nats://localhost",
            "secret",
        ] {
            assert_eq!(Datastore::parse(endpoint), Err(EndpointError::Ambiguous));
        }
    }
}
