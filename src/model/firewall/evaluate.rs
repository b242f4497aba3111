//! Takes a packet through the chains. A condition with an unknown result is explored both ways.

use std::collections::HashMap;

use super::packet::{HandshakePhase, Packet, TrackingState};
use super::{Action, Chain, Hook, Rule, Table, evaluate_conjunction};

/// Deeper than the kernel allows.
const MAX_JUMP_DEPTH: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum PacketVerdict<'a> {
    Accepted,
    Dropped(RuleLocation<'a>),
    /// It may be dropped here, by a rule that cannot be evaluated.
    Undecided(RuleLocation<'a>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct RuleLocation<'a> {
    pub tool: &'a str,
    pub table: &'a str,
    /// The chain on the hook.
    pub chain: &'a str,
    /// `None` for the chain's policy.
    pub rule: Option<&'a str>,
}

pub fn evaluate_packet<'a>(tables: &'a [Table], packet: &Packet) -> PacketVerdict<'a> {
    find_blocking_chains(tables, packet)
        .into_iter()
        .next()
        .unwrap_or(PacketVerdict::Accepted)
}

/// The verdict of each base chain that may not accept the packet, certain drops first.
pub fn find_blocking_chains<'a>(tables: &'a [Table], packet: &Packet) -> Vec<PacketVerdict<'a>> {
    let tracking_hook = if packet.is_from_this_node() {
        Hook::Output
    } else {
        Hook::Prerouting
    };
    let mut verdicts = Vec::new();
    let mut is_untracked = Some(false);
    for (table, name, chain) in list_base_chains(tables, packet) {
        let tracked_state =
            if (chain.hook, chain.priority) <= (Some(tracking_hook), libc::NF_IP_PRI_CONNTRACK) {
                TrackingState::Invalid
            } else if packet.phase == HandshakePhase::Syn {
                TrackingState::New
            } else {
                TrackingState::Established
            };
        let mut evaluator = ChainEvaluator {
            table,
            packet,
            is_untracked,
            tracked_state,
            cache: HashMap::new(),
        };
        let outcomes = evaluator.evaluate_chain(name, 0);
        is_untracked = evaluator.is_untracked;

        // The CNI appends its own ACCEPT rules to iptables' FORWARD chain, ahead of the policy.
        let is_extended_by_cni = name == "FORWARD"
            && matches!(table.name.as_str(), "filter" | "ip filter" | "ip6 filter");
        let policy_drops = chain.drops_by_default && !is_extended_by_cni;
        let may_drop = outcomes.dropping_rule.is_some() || (outcomes.may_return && policy_drops);
        let may_accept = outcomes.may_accept || (outcomes.may_return && !policy_drops);
        if may_drop {
            let location = RuleLocation {
                tool: &table.tool,
                table: &table.name,
                chain: name,
                rule: outcomes.dropping_rule,
            };
            verdicts.push(if may_accept {
                PacketVerdict::Undecided(location)
            } else {
                PacketVerdict::Dropped(location)
            });
        }
    }
    verdicts.sort_by_key(|verdict| matches!(verdict, PacketVerdict::Undecided(_)));
    verdicts
}

/// The base chains that the packet traverses, in order, each with its table and name.
fn list_base_chains<'a>(
    tables: &'a [Table],
    packet: &Packet,
) -> Vec<(&'a Table, &'a str, &'a Chain)> {
    let hooks: &[Hook] = if packet.is_from_this_node() {
        &[Hook::Output, Hook::Postrouting, Hook::Egress]
    } else if packet.is_for_this_node() {
        &[Hook::Ingress, Hook::Prerouting, Hook::Input]
    } else {
        &[
            Hook::Ingress,
            Hook::Prerouting,
            Hook::Forward,
            Hook::Postrouting,
            Hook::Egress,
        ]
    };
    let mut chains = Vec::new();
    for table in tables {
        if table
            .ipv6
            .is_some_and(|is_ipv6| is_ipv6 != packet.destination.is_ipv6())
        {
            continue;
        }
        for (name, chain) in &table.chains {
            let Some(hook) = chain.hook else { continue };
            let device = if hook == Hook::Ingress {
                Some(packet.interface)
            } else {
                packet.output_interface
            };
            let is_on_device =
                chain.devices.is_empty() || chain.devices.iter().any(|name| device == Some(name));
            if hooks.contains(&hook) && is_on_device {
                chains.push((table, name.as_str(), chain));
            }
        }
    }
    chains.sort_by_key(|(table, name, chain)| (chain.hook, chain.priority, &table.name, *name));
    chains
}

/// Every way in which a packet may leave a chain.
#[derive(Clone, Copy, Default)]
struct ChainOutcomes<'a> {
    may_accept: bool,
    dropping_rule: Option<&'a str>,
    may_return: bool,
}

impl ChainOutcomes<'_> {
    const ACCEPT: Self = Self {
        may_accept: true,
        dropping_rule: None,
        may_return: false,
    };
    const RETURN: Self = Self {
        may_accept: false,
        dropping_rule: None,
        may_return: true,
    };
}

struct ChainEvaluator<'a, 'p> {
    table: &'a Table,
    packet: &'p Packet<'p>,
    /// `None` when a rule may have turned connection tracking off.
    is_untracked: Option<bool>,
    /// The packet's state unless it is untracked.
    tracked_state: TrackingState,
    /// Each chain is evaluated once, however many rules jump to it.
    cache: HashMap<&'a str, ChainOutcomes<'a>>,
}

impl<'a> ChainEvaluator<'a, '_> {
    fn evaluate_chain(&mut self, name: &'a str, depth: usize) -> ChainOutcomes<'a> {
        // A target that is no chain, such as LOG or MARK, continues with the next rule.
        let Some(chain) = self.table.chains.get(name) else {
            return ChainOutcomes::RETURN;
        };
        if depth >= MAX_JUMP_DEPTH {
            return ChainOutcomes::RETURN;
        }
        if let Some(outcomes) = self.cache.get(name) {
            return *outcomes;
        }
        // The placeholder ends a cycle of jumps.
        self.cache.insert(name, ChainOutcomes::RETURN);
        let outcomes = self.evaluate_rules(&chain.rules, depth);
        self.cache.insert(name, outcomes);
        outcomes
    }

    fn evaluate_rules(&mut self, rules: &'a [Rule], depth: usize) -> ChainOutcomes<'a> {
        let mut outcomes = ChainOutcomes::default();
        for rule in rules {
            let is_certain = match self.match_rule(rule) {
                Some(false) => continue,
                Some(true) => true,
                None => false,
            };
            let result = match &rule.action {
                Action::Accept => ChainOutcomes::ACCEPT,
                Action::Return => ChainOutcomes::RETURN,
                Action::Drop => ChainOutcomes {
                    dropping_rule: Some(&rule.label),
                    ..ChainOutcomes::default()
                },
                Action::Opaque => ChainOutcomes {
                    dropping_rule: Some(&rule.label),
                    ..ChainOutcomes::ACCEPT
                },
                Action::Jump(target) | Action::Goto(target) => {
                    self.evaluate_chain(target, depth + 1)
                }
                Action::Untrack => {
                    // It has an effect only before connection tracking runs.
                    if self.tracked_state == TrackingState::Invalid
                        && self.is_untracked != Some(true)
                    {
                        self.is_untracked = is_certain.then_some(true);
                    }
                    continue;
                }
            };
            let resumes_here = result.may_return && matches!(rule.action, Action::Jump(_));
            outcomes.may_accept |= result.may_accept;
            outcomes.dropping_rule = outcomes.dropping_rule.or(result.dropping_rule);
            outcomes.may_return |= result.may_return && !resumes_here;
            if is_certain && !resumes_here {
                return outcomes;
            }
        }
        ChainOutcomes {
            may_return: true,
            ..outcomes
        }
    }

    /// `None` when the result is unknown.
    fn match_rule(&self, rule: &Rule) -> Option<bool> {
        let match_in_state = |state| {
            let results = rule.conditions.iter().map(|(condition, is_negated)| {
                Some(condition.evaluate(self.packet, state)? != *is_negated)
            });
            evaluate_conjunction(results)
        };
        match self.is_untracked {
            Some(true) => match_in_state(TrackingState::Untracked),
            Some(false) => match_in_state(self.tracked_state),
            None => {
                let result = match_in_state(TrackingState::Untracked);
                if result == match_in_state(self.tracked_state) {
                    result
                } else {
                    None
                }
            }
        }
    }
}
