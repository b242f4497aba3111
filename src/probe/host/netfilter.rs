//! Asks the kernel for its nftables objects. `nft` is slower, and need not be installed.

use std::io;
use std::os::fd::OwnedFd;

use netlink_packet_core::{
    DefaultMessage, DefaultNla, Emitable, NLM_F_DUMP, NLM_F_REQUEST, NetlinkMessage,
    NetlinkPayload, Nla,
};
use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};

use super::MAX_RULESET_BYTES;
use crate::model::firewall::nftables::{self, FAMILIES, MessageKind, SET_NAME, TABLE_NAME};

pub struct NetlinkDump {
    socket: OwnedFd,
    /// Every message so far.
    pub bytes: Vec<u8>,
    /// The ruleset's generation id, which each message repeats.
    generation: Option<[u8; 2]>,
}

impl NetlinkDump {
    /// Every table and chain, without their rules and sets.
    pub async fn request_chains() -> io::Result<Self> {
        let socket = rustix::net::socket_with(
            AddressFamily::NETLINK,
            SocketType::RAW,
            SocketFlags::CLOEXEC | SocketFlags::NONBLOCK,
            Some(netlink::NETFILTER),
        )?;
        let mut dump = Self {
            socket,
            bytes: Vec::new(),
            generation: None,
        };
        dump.request_objects(MessageKind::Table, 0, &[]).await?;
        dump.request_objects(MessageKind::Chain, 0, &[]).await?;
        Ok(dump)
    }

    pub async fn request_table_content(&mut self, family: &str, table: &str) -> io::Result<()> {
        let family = FAMILIES
            .into_iter()
            .find(|(name, _)| *name == family)
            .map_or(0, |(_, number)| number);
        let start = self.bytes.len();
        self.request_objects(MessageKind::Set, family, &[(TABLE_NAME, table)])
            .await?;
        for set in nftables::list_set_names(&self.bytes[start..]) {
            self.request_objects(
                MessageKind::Elements,
                family,
                &[(TABLE_NAME, table), (SET_NAME, &set)],
            )
            .await?;
        }
        self.request_objects(MessageKind::Rule, family, &[(TABLE_NAME, table)])
            .await
    }

    /// Lists the tables once more, since an empty response does not show that the rules have changed.
    pub async fn finish(mut self) -> io::Result<Vec<u8>> {
        let messages = std::mem::take(&mut self.bytes);
        self.request_objects(MessageKind::Table, 0, &[])
            .await
            .map(|()| messages)
    }

    /// The error is `Interrupted` when the rules changed meanwhile.
    async fn request_objects(
        &mut self,
        kind: MessageKind,
        family: u8,
        names: &[(u16, &str)],
    ) -> io::Result<()> {
        let mut payload = vec![family, 0, 0, 0];
        for (attribute, name) in names {
            DefaultNla::new(*attribute, [name.as_bytes(), &[0]].concat())
                .emit(&mut payload)
                .map_err(io::Error::other)?;
        }
        let mut request = NetlinkMessage::from(DefaultMessage::new(kind as u16 + 1, payload));
        request.header.flags = NLM_F_REQUEST | NLM_F_DUMP;
        let mut bytes = Vec::new();
        request.emit(&mut bytes).map_err(io::Error::other)?;
        rustix::net::send(&self.socket, &bytes, SendFlags::empty())?;

        // The kernel generates each batch as it is read, so no read blocks.
        let mut buffer = vec![0; 64 << 10];
        while self.bytes.len() as u64 <= MAX_RULESET_BYTES {
            let (length, _) = rustix::net::recv(&self.socket, &mut buffer[..], RecvFlags::empty())?;
            let mut batch = &buffer[..length];
            while !batch.is_empty() {
                let message = NetlinkMessage::<DefaultMessage>::deserialize(batch)
                    .map_err(io::Error::other)?;
                let (raw, rest) = batch.split_at(
                    (message.header.length as usize)
                        .next_multiple_of(4)
                        .min(batch.len()),
                );
                match message.payload {
                    NetlinkPayload::Error(error) => return Err(error.to_io()),
                    NetlinkPayload::Done(done) => {
                        return done
                            .code
                            .filter(|code| *code < 0)
                            .map_or(Ok(()), |code| Err(io::Error::from_raw_os_error(-code)));
                    }
                    NetlinkPayload::InnerMessage(inner) => {
                        let generation = inner
                            .payload()
                            .get(2..4)
                            .and_then(|bytes| bytes.try_into().ok());
                        if std::mem::replace(&mut self.generation, generation)
                            .is_some_and(|previous| Some(previous) != generation)
                        {
                            return Err(io::ErrorKind::Interrupted.into());
                        }
                        self.bytes.extend_from_slice(raw);
                    }
                    _ => {}
                }
                batch = rest;
            }
            tokio::task::yield_now().await;
        }
        Err(io::Error::other(format!(
            "they take more than {} MB",
            MAX_RULESET_BYTES >> 20
        )))
    }
}
