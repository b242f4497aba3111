//! The typed, nested attributes of a netlink message.

use netlink_packet_core::NlasIterator;

use super::constants::*;
use crate::model::firewall::Action;

#[derive(Clone, Copy, Default)]
pub struct Attributes<'a>(pub &'a [u8]);

impl<'a> Attributes<'a> {
    pub fn iter(self) -> impl Iterator<Item = Self> {
        NlasIterator::new(self.0)
            .into_iter()
            .flatten()
            .map(|attribute| Self(attribute.value()))
    }

    /// Empty when it is absent.
    pub fn get(self, kind: u16) -> Self {
        let mut attributes = NlasIterator::new(self.0).into_iter().flatten();
        attributes
            .find(|attribute| attribute.kind_bare() == kind)
            .map_or_default(|attribute| Self(attribute.value()))
    }

    pub fn get_u32(self, kind: u16) -> Option<u32> {
        self.get(kind).0.try_into().ok().map(u32::from_be_bytes)
    }

    /// For comparison with libc's constants, which are signed.
    pub fn get_i32(self, kind: u16) -> Option<i32> {
        self.get_u32(kind).map(u32::cast_signed)
    }

    pub fn has_flag(self, kind: u16, flag: u32) -> bool {
        self.get_u32(kind).is_some_and(|flags| flags & flag != 0)
    }

    pub fn as_str(self) -> &'a str {
        str::from_utf8(self.0)
            .unwrap_or_default()
            .trim_end_matches('\0')
    }

    pub fn get_str(self, kind: u16) -> &'a str {
        self.get(kind).as_str()
    }

    pub fn get_data(self, kind: u16) -> Vec<u8> {
        self.get(kind).get(NFTA_DATA_VALUE).0.to_vec()
    }

    /// As an offset in bytes. Four 16-byte registers share their storage with sixteen 4-byte ones.
    pub fn get_register(self, kind: u16) -> Option<usize> {
        match self.get_i32(kind)? {
            register @ libc::NFT_REG_1..=libc::NFT_REG_4 => {
                Some((register - libc::NFT_REG_1) as usize * 16)
            }
            register @ libc::NFT_REG32_00..=libc::NFT_REG32_15 => {
                Some((register - libc::NFT_REG32_00) as usize * 4)
            }
            _ => None,
        }
    }

    pub fn is_verdict_register(self, kind: u16) -> bool {
        self.get_i32(kind) == Some(libc::NFT_REG_VERDICT)
    }

    /// `None` for a verdict that continues with the next rule.
    pub fn get_verdict(self, kind: u16) -> Option<Action> {
        let verdict = self.get(kind).get(NFTA_DATA_VERDICT);
        let get_chain = || verdict.get_str(NFTA_VERDICT_CHAIN).to_owned();
        Some(match verdict.get_i32(NFTA_VERDICT_CODE)? {
            libc::NF_DROP => Action::Drop,
            libc::NF_ACCEPT => Action::Accept,
            libc::NFT_RETURN => Action::Return,
            libc::NFT_JUMP => Action::Jump(get_chain()),
            libc::NFT_GOTO => Action::Goto(get_chain()),
            libc::NFT_CONTINUE | libc::NFT_BREAK => return None,
            _ => Action::Opaque,
        })
    }
}
