//! Set membership of a value with unknown bytes.

use super::Byte;
use crate::model::firewall::evaluate_conjunction;

/// Inclusive ranges of big-endian values.
#[derive(Debug, Default)]
pub struct ValueSet {
    /// The width of each field of a concatenation, which has its own range; else empty.
    pub widths: Vec<usize>,
    pub ranges: Vec<(Vec<u8>, Vec<u8>)>,
}

impl ValueSet {
    /// `None` when it depends on an unknown byte.
    pub(super) fn contains(&self, registers: &[Byte]) -> Option<bool> {
        let exclusions = self
            .ranges
            .iter()
            .map(|(low, high)| Some(!self.is_in_range(registers, low, high)?));
        Some(!evaluate_conjunction(exclusions)?)
    }

    fn is_in_range(&self, registers: &[Byte], low: &[u8], high: &[u8]) -> Option<bool> {
        let widths: &[usize] = if self.widths.is_empty() {
            &[low.len()]
        } else {
            &self.widths
        };
        let mut start = 0;
        evaluate_conjunction(widths.iter().map(|width| {
            let field = start..start + width;
            start = field.end;
            is_between(
                registers.get(field.clone())?,
                low.get(field.clone())?,
                high.get(field)?,
            )
        }))
    }
}

fn is_between(value: &[Byte], low: &[u8], high: &[u8]) -> Option<bool> {
    let common_prefix = low.iter().zip(high).take_while(|(low, high)| low == high);
    let has_other_prefix = value
        .iter()
        .zip(common_prefix)
        .any(|(byte, (expected, _))| !byte.may_equal(*expected));
    let minimum = value.iter().map(|byte| byte.unwrap_or(0));
    let maximum = value.iter().map(|byte| byte.unwrap_or(0xff));
    let (low, high) = (low.iter().copied(), high.iter().copied());
    if has_other_prefix || maximum.clone().lt(low.clone()) || minimum.clone().gt(high.clone()) {
        Some(false)
    } else if minimum.ge(low) && maximum.le(high) {
        Some(true)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::collections::unique;

    #[test]
    fn a_range_is_decided_only_when_every_possible_value_agrees() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let value = [(); 2].map(|()| {
                if random.bool() {
                    Byte::Known(random.u8(..4))
                } else {
                    Byte::Unknown
                }
            });
            let mut bounds =
                [(); 2].map(|()| [(); 2].map(|()| [0, 1, 2, 3, 0xff][random.usize(..5)]));
            bounds.sort_unstable();
            let candidates = [0, 1, 2, 3, 4, 0xff];
            let possible = candidates.iter().flat_map(|first| {
                candidates.map(|second| [value[0].unwrap_or(*first), value[1].unwrap_or(second)])
            });
            let results = unique(possible.map(|bytes| (bounds[0]..=bounds[1]).contains(&bytes)));
            match is_between(&value, &bounds[0], &bounds[1]) {
                Some(verdict) => assert_eq!(results, [verdict], "{bounds:?}"),
                None => assert!(value.contains(&Byte::Unknown), "{bounds:?}"),
            }
        }
    }
}
