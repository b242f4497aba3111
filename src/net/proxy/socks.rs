//! A diagnostic SOCKS handshake (SOCKS4, SOCKS4a, RFC 1928 and RFC 1929). It stops at the reply code, and carries no data.

use std::net::{IpAddr, Ipv4Addr};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::model::http::ProxyError;
use crate::net::http::get_socks_password;
use crate::util::secret::Secret;

const COMMAND_CONNECT: u8 = 1;
const METHOD_NONE: u8 = 0;
const METHOD_PASSWORD: u8 = 2;
const PASSWORD_AUTH_VERSION: u8 = 1;
const ADDRESS_TYPE_IPV4: u8 = 1;
const ADDRESS_TYPE_NAME: u8 = 3;
const ADDRESS_TYPE_IPV6: u8 = 4;
const V4_GRANTED: u8 = 90;
/// In SOCKS4a, the address that announces a name.
const V4_NAME_MARKER: Ipv4Addr = Ipv4Addr::new(0, 0, 0, 1);

pub struct Destination<'a> {
    /// With `None`, the proxy resolves `name`.
    pub address: Option<IpAddr>,
    pub name: &'a str,
    pub port: u16,
}

/// The method that the proxy selected.
#[derive(PartialEq)]
pub enum Authentication {
    None,
    Password,
}

/// Offers both methods when there are `credentials`, as curl and Go do.
pub async fn authenticate_v5(
    stream: &mut TcpStream,
    credentials: Option<&(String, Secret)>,
) -> Result<Authentication, ProxyError> {
    let methods: &[u8] = if credentials.is_some() {
        &[METHOD_NONE, METHOD_PASSWORD]
    } else {
        &[METHOD_NONE]
    };
    let mut greeting = vec![5];
    append_with_length(&mut greeting, methods);
    let (user, password) = match (exchange_message(stream, &greeting).await, credentials) {
        (Some([5, METHOD_NONE]), _) => return Ok(Authentication::None),
        (Some([5, METHOD_PASSWORD]), Some(credentials)) => credentials,
        (Some([5, _]), _) => return Err(ProxyError::AuthRequired),
        _ => return Err(ProxyError::NotSocks),
    };
    let mut message = vec![PASSWORD_AUTH_VERSION];
    append_with_length(&mut message, user.as_bytes());
    append_with_length(&mut message, get_socks_password(password));
    match exchange_message(stream, &message).await {
        Some([_, 0]) => Ok(Authentication::Password),
        _ => Err(ProxyError::AuthRequired),
    }
}

pub async fn connect_v5(
    stream: &mut TcpStream,
    destination: &Destination<'_>,
) -> Result<(), ProxyError> {
    let mut message = vec![5, COMMAND_CONNECT, 0];
    match destination.address {
        Some(IpAddr::V4(address)) => {
            message.push(ADDRESS_TYPE_IPV4);
            message.extend(address.octets());
        }
        Some(IpAddr::V6(address)) => {
            message.push(ADDRESS_TYPE_IPV6);
            message.extend(address.octets());
        }
        None => {
            message.push(ADDRESS_TYPE_NAME);
            append_with_length(&mut message, destination.name.as_bytes());
        }
    }
    message.extend(destination.port.to_be_bytes());
    match exchange_message(stream, &message).await {
        Some([5, 0]) => Ok(()),
        Some([5, code]) => Err(ProxyError::SocksRefused(code)),
        _ => Err(ProxyError::RefusedTunnel(None)),
    }
}

pub async fn connect_v4(
    stream: &mut TcpStream,
    destination: &Destination<'_>,
) -> Result<(), ProxyError> {
    let mut message = vec![4, COMMAND_CONNECT];
    message.extend(destination.port.to_be_bytes());
    // Each string ends with a zero byte. The first, the user id, is empty.
    if let Some(IpAddr::V4(address)) = destination.address {
        message.extend(address.octets());
    } else {
        message.extend(V4_NAME_MARKER.octets());
        message.push(0);
        message.extend(destination.name.as_bytes());
    }
    message.push(0);
    match exchange_message(stream, &message).await {
        Some([0, V4_GRANTED]) => Ok(()),
        Some([0, code]) => Err(ProxyError::SocksRefused(code)),
        _ => Err(ProxyError::NotSocks),
    }
}

/// Truncates `field` to the 255 bytes that its length prefix allows.
fn append_with_length(message: &mut Vec<u8>, field: &[u8]) {
    let length = u8::try_from(field.len()).unwrap_or(u8::MAX);
    message.push(length);
    message.extend(&field[..usize::from(length)]);
}

/// The first two bytes of the reply: its version and its code.
async fn exchange_message(stream: &mut TcpStream, message: &[u8]) -> Option<[u8; 2]> {
    stream.write_all(message).await.ok()?;
    let mut reply = [0; 2];
    stream.read_exact(&mut reply).await.ok()?;
    Some(reply)
}
