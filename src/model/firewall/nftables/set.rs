//! A set or verdict map, as ranges of values.

use std::sync::Arc;

use super::attributes::Attributes;
use super::constants::*;
use super::expression::parse_meters;
use crate::model::firewall::Action;
use crate::model::firewall::bytecode::{Instruction, ValueSet};
use crate::util::collections::group_by;

pub struct Set {
    pub values: Arc<ValueSet>,
    /// Of a verdict map: each verdict, with the values that get it.
    pub verdicts: Vec<(Action, Arc<ValueSet>)>,
    /// It has the element `*`.
    pub has_catch_all: bool,
    pub catch_all_verdict: Option<Action>,
    pub meters: Vec<Instruction>,
}

struct Element {
    range: (Vec<u8>, Vec<u8>),
    verdict: Option<Action>,
}

impl Set {
    pub fn new(set: Attributes, elements: Vec<Attributes>) -> Self {
        let fields = set.get(NFTA_SET_DESC).get(NFTA_SET_DESC_CONCAT).iter();
        let widths: Vec<usize> = fields
            .filter_map(|field| field.get_u32(NFTA_SET_FIELD_LEN))
            .map(|width| (width as usize).next_multiple_of(4))
            .collect();
        let (catch_all, elements): (Vec<_>, Vec<_>) = elements
            .into_iter()
            .partition(|element| element.has_flag(NFTA_SET_ELEM_FLAGS, NFT_SET_ELEM_CATCHALL));
        let has_paired_elements =
            set.has_flag(NFTA_SET_FLAGS, NFT_SET_INTERVAL) && widths.len() < 2;
        let elements = parse_elements(elements, has_paired_elements);
        let build_value_set = |elements: Vec<&Element>| {
            let ranges = elements
                .iter()
                .map(|element| element.range.clone())
                .collect();
            Arc::new(ValueSet {
                widths: widths.clone(),
                ranges,
            })
        };
        let mut verdicts = Vec::new();
        for (verdict, group) in group_by(&elements, |element| element.verdict.as_ref()) {
            if let Some(verdict) = verdict {
                verdicts.push((verdict.clone(), build_value_set(group)));
            }
        }
        Self {
            verdicts,
            values: build_value_set(elements.iter().collect()),
            has_catch_all: !catch_all.is_empty(),
            catch_all_verdict: catch_all
                .first()
                .and_then(|element| element.get_verdict(NFTA_SET_ELEM_DATA)),
            meters: parse_meters(set, NFTA_SET_EXPR, NFTA_SET_EXPRESSIONS).collect(),
        }
    }
}

/// With `has_paired_elements`, an interval is two elements, of which the second is its exclusive end.
fn parse_elements(mut attributes: Vec<Attributes>, has_paired_elements: bool) -> Vec<Element> {
    let is_interval_end =
        |element: &Attributes| element.has_flag(NFTA_SET_ELEM_FLAGS, NFT_SET_ELEM_INTERVAL_END);
    attributes.sort_by_cached_key(|element| {
        (
            element.get_data(NFTA_SET_ELEM_KEY),
            !is_interval_end(element),
        )
    });
    let mut elements = Vec::new();
    for (index, element) in attributes.iter().enumerate() {
        if is_interval_end(element) {
            continue;
        }
        let (first, explicit_last) = (
            element.get_data(NFTA_SET_ELEM_KEY),
            element.get_data(NFTA_SET_ELEM_KEY_END),
        );
        let last = if !explicit_last.is_empty() {
            explicit_last
        } else if !has_paired_elements {
            first.clone()
        } else if let Some(end) = attributes.get(index + 1) {
            decrement(end.get_data(NFTA_SET_ELEM_KEY))
        } else {
            vec![0xff; first.len()]
        };
        elements.push(Element {
            range: (first, last),
            verdict: element.get_verdict(NFTA_SET_ELEM_DATA),
        });
    }
    elements
}

/// `value` is big-endian.
fn decrement(mut value: Vec<u8>) -> Vec<u8> {
    for byte in value.iter_mut().rev() {
        *byte = byte.wrapping_sub(1);
        if *byte != 0xff {
            break;
        }
    }
    value
}
