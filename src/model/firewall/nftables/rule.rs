//! Splits a kernel rule, which may hold several actions, into rules with one action each.

use std::sync::Arc;

use super::attributes::Attributes;
use super::constants::*;
use super::expression::{parse_expression, parse_meters};
use super::set::Set;
use crate::model::firewall::bytecode::{Field, Instruction, Links, ValueSet};
use crate::model::firewall::{Action, Condition, Rule};

struct RuleBuilder {
    label: String,
    /// The expressions so far, which guard every later action.
    instructions: Vec<Instruction>,
    rules: Vec<Rule>,
}

pub fn parse_rules<'a, 's>(
    rule: Attributes<'a>,
    get_set: impl Fn(&'a str) -> Option<&'s Set>,
    links: &Links,
) -> Vec<Rule> {
    let handle = rule
        .get(NFTA_RULE_HANDLE)
        .0
        .try_into()
        .map_or(0, u64::from_be_bytes);
    let label = format!("chain {}, handle {handle}", rule.get_str(NFTA_RULE_CHAIN));
    let mut builder = RuleBuilder {
        label,
        instructions: Vec::new(),
        rules: Vec::new(),
    };
    for expression in rule.get(NFTA_RULE_EXPRESSIONS).iter() {
        let data = expression.get(NFTA_EXPR_DATA);
        match expression.get_str(NFTA_EXPR_NAME) {
            "immediate" if data.is_verdict_register(NFTA_IMMEDIATE_DREG) => {
                if let Some(action) = data.get_verdict(NFTA_IMMEDIATE_DATA) {
                    builder.add_action(None, action);
                }
            }
            "reject" => builder.add_action(None, Action::Drop),
            "target" => match data.get_str(NFTA_TARGET_NAME) {
                "REJECT" => builder.add_action(None, Action::Drop),
                target => builder.add_action(None, Action::Jump(target.to_owned())),
            },
            "nat" if data.get_i32(NFTA_NAT_TYPE) == Some(libc::NFT_NAT_SNAT) => {
                builder.add_action(None, Action::Accept)
            }
            "masq" => builder.add_action(None, Action::Accept),
            "nat" | "redir" | "tproxy" | "queue" | "synproxy" => {
                builder.add_action(None, Action::Opaque)
            }
            "notrack" => builder.add_action(None, Action::Untrack),
            "dynset" => {
                builder.instructions.extend(parse_meters(
                    data,
                    NFTA_DYNSET_EXPR,
                    NFTA_DYNSET_EXPRESSIONS,
                ));
                if let Some(set) = get_set(data.get_str(NFTA_DYNSET_SET_NAME)) {
                    builder.instructions.extend_from_slice(&set.meters);
                }
            }
            "lookup" => match (
                get_set(data.get_str(NFTA_LOOKUP_SET)),
                data.get_register(NFTA_LOOKUP_SREG),
            ) {
                (Some(set), Some(source)) if data.is_verdict_register(NFTA_LOOKUP_DREG) => {
                    builder.add_verdict_map(set, source);
                    break;
                }
                (Some(set), Some(source)) => builder.add_lookup(set, source, data),
                _ => builder.instructions.push(Instruction::Opaque),
            },
            _ => builder
                .instructions
                .push(parse_expression(expression, links)),
        }
    }
    builder.rules
}

fn build_test(source: usize, values: &Arc<ValueSet>, is_negated: bool) -> Instruction {
    Instruction::Test {
        source,
        values: values.clone(),
        is_negated,
    }
}

impl RuleBuilder {
    /// `guard` applies to this action only.
    fn add_action(&mut self, guard: Option<Instruction>, action: Action) {
        let condition =
            Condition::Bytecode(self.instructions.iter().cloned().chain(guard).collect());
        self.rules.push(Rule {
            conditions: vec![(condition, false)],
            action,
            label: self.label.clone(),
        });
    }

    fn add_verdict_map(&mut self, set: &Set, source: usize) {
        for (action, values) in &set.verdicts {
            self.add_action(Some(build_test(source, values, false)), action.clone());
        }
        if let Some(action) = &set.catch_all_verdict {
            self.add_action(Some(build_test(source, &set.values, true)), action.clone());
        }
    }

    fn add_lookup(&mut self, set: &Set, source: usize, data: Attributes) {
        let is_negated = data.has_flag(NFTA_LOOKUP_FLAGS, NFT_LOOKUP_F_INV);
        self.instructions.push(if set.has_catch_all {
            Instruction::Constant(!is_negated)
        } else {
            build_test(source, &set.values, is_negated)
        });
        if let Some(destination) = data.get_register(NFTA_LOOKUP_DREG) {
            self.instructions.push(Instruction::Load {
                field: Field::Unknown,
                destination,
            });
        }
    }
}
