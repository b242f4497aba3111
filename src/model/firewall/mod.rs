//! A model of netfilter's rules, and what they do with a packet.

mod bytecode;
mod condition;
mod evaluate;
pub mod iptables;
pub mod nftables;
mod packet;

use std::collections::HashMap;

pub use self::bytecode::Links;
pub use self::condition::Condition;
pub use self::evaluate::{PacketVerdict, RuleLocation, evaluate_packet, find_blocking_chains};
pub use self::packet::{HandshakePhase, Packet};

#[derive(Clone, Debug, Default)]
pub struct Table {
    /// Such as `inet filter`.
    pub name: String,
    /// The executable that manages it.
    pub tool: String,
    /// `None` when it applies to both families.
    pub ipv6: Option<bool>,
    pub chains: HashMap<String, Chain>,
}

#[derive(Clone, Debug, Default)]
pub struct Chain {
    pub hook: Option<Hook>,
    pub priority: i32,
    /// The interfaces that it is limited to, if any.
    pub devices: Vec<String>,
    pub drops_by_default: bool,
    pub rules: Vec<Rule>,
}

/// In the order in which a packet traverses them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hook {
    Ingress,
    Prerouting,
    Input,
    Forward,
    Output,
    Postrouting,
    Egress,
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// Each with whether it is negated.
    pub conditions: Vec<(Condition, bool)>,
    pub action: Action,
    /// Identifies the rule for the operator.
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Accept,
    Drop,
    Return,
    Jump(String),
    Goto(String),
    /// Turns connection tracking off, and continues.
    Untrack,
    /// Decided elsewhere, as by a queue.
    Opaque,
}

impl Table {
    /// Replaces what `iptables-save` could not read or misread, such as an address range, with the conditions in the
    /// kernel's own listing of this table, and unhooks the chains of `native` that this table now covers.
    pub fn merge_native(&mut self, native: &mut Self) {
        for (name, native_chain) in &mut native.chains {
            if self.name == "nat" && iptables::get_builtin_hook(name).is_some() {
                native_chain.hook = None;
            }
            let Some(chain) = self.chains.get_mut(name) else {
                continue;
            };
            native_chain.hook = None;
            if chain.rules.len() != native_chain.rules.len() {
                continue;
            }
            for (rule, native_rule) in chain
                .rules
                .iter_mut()
                .zip(std::mem::take(&mut native_chain.rules))
            {
                if let [(Condition::Bytecode(instructions), _)] = &native_rule.conditions[..]
                    && bytecode::is_fully_known(instructions)
                {
                    rule.conditions = native_rule.conditions;
                }
            }
        }
    }
}

/// Three-valued conjunction: false if any operand is false, else unknown if any is unknown.
fn evaluate_conjunction(operands: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(true);
    for operand in operands {
        match operand {
            Some(false) => return Some(false),
            Some(true) => {}
            None => result = None,
        }
    }
    result
}
