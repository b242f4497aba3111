//! Decides `test`, `[[ ]]` and `case` on literal strings and integers. `None` is undecided, as every file test is.

use brush_parser::ast::{self, BinaryPredicate, ExtendedTestExpr, UnaryPredicate};

use super::pattern::Pattern;
use super::{Dialect, Shell, Stage, UNKNOWN, is_unknown};

pub(super) fn evaluate_test(stage: &Stage) -> Option<bool> {
    if stage.inexact_from.is_some() {
        return None;
    }
    let words: Vec<&str> = stage.words.iter().map(String::as_str).collect();
    match words.as_slice() {
        ["[", operands @ .., "]"] | ["test", operands @ ..] => evaluate_operands(operands),
        _ => None,
    }
}

fn evaluate_operands(operands: &[&str]) -> Option<bool> {
    match *operands {
        [] => Some(false),
        [text] | ["-n", text] => is_empty(text).map(|result| !result),
        ["-z", text] => is_empty(text),
        [left, "=" | "==", right] => are_equal(left, right),
        [left, "!=", right] => are_equal(left, right).map(|result| !result),
        ["!", ref rest @ ..] if rest.len() <= 3 => evaluate_operands(rest).map(|result| !result),
        [left, operator, right] => compare_integers(left, operator, right),
        _ => None,
    }
}

pub(super) fn is_empty(text: &str) -> Option<bool> {
    if !text.is_empty() && text.chars().all(|character| character == UNKNOWN) {
        return None;
    }
    Some(text.is_empty())
}

fn are_equal(left: &str, right: &str) -> Option<bool> {
    if is_unknown(left) || is_unknown(right) {
        return None;
    }
    Some(left == right)
}

fn compare_integers(left: &str, operator: &str, right: &str) -> Option<bool> {
    // A leading zero is octal in `[[ ]]`.
    if [left, right]
        .iter()
        .any(|it| it.len() > 1 && it.starts_with('0'))
    {
        return None;
    }
    let order = left.parse::<i64>().ok()?.cmp(&right.parse().ok()?);
    match operator {
        "-eq" => Some(order.is_eq()),
        "-ne" => Some(order.is_ne()),
        "-lt" => Some(order.is_lt()),
        "-le" => Some(order.is_le()),
        "-gt" => Some(order.is_gt()),
        "-ge" => Some(order.is_ge()),
        _ => None,
    }
}

impl Shell<'_> {
    pub(super) fn evaluate_extended_test(&mut self, test: &ExtendedTestExpr) -> Option<bool> {
        // dash has no `[[`.
        if self.state.dialect == Dialect::Sh {
            return None;
        }
        match test {
            ExtendedTestExpr::And(left, right) => self.evaluate_connective(left, right, false),
            ExtendedTestExpr::Or(left, right) => self.evaluate_connective(left, right, true),
            ExtendedTestExpr::Not(inner) => self.evaluate_extended_test(inner).map(|it| !it),
            ExtendedTestExpr::Parenthesized(inner) => self.evaluate_extended_test(inner),
            ExtendedTestExpr::UnaryTest(predicate, operand) => {
                let result = is_empty(&self.expand_to_string(&operand.value))?;
                match predicate {
                    UnaryPredicate::StringHasZeroLength => Some(result),
                    UnaryPredicate::StringHasNonZeroLength => Some(!result),
                    _ => None,
                }
            }
            ExtendedTestExpr::BinaryTest(predicate, left, right) => {
                let left = self.expand_to_string(&left.value);
                let patterns = std::slice::from_ref(right);
                match predicate {
                    BinaryPredicate::StringExactlyMatchesPattern => {
                        self.match_any_pattern(&left, patterns)
                    }
                    BinaryPredicate::StringDoesNotExactlyMatchPattern => {
                        self.match_any_pattern(&left, patterns).map(|it| !it)
                    }
                    _ => {
                        let right = self.expand_to_string(&right.value);
                        compare_integers(&left, &predicate.to_string(), &right)
                    }
                }
            }
        }
    }

    /// `decisive` is the value of one operand that settles the result: true for `||`, false for `&&`.
    fn evaluate_connective(
        &mut self,
        left: &ExtendedTestExpr,
        right: &ExtendedTestExpr,
        decisive: bool,
    ) -> Option<bool> {
        let left = self.evaluate_extended_test(left);
        if left == Some(decisive) {
            return left;
        }
        let right = self.evaluate_extended_test(right);
        if right == Some(decisive) {
            return right;
        }
        left.and(right)
    }

    pub(super) fn match_any_pattern(&mut self, text: &str, words: &[ast::Word]) -> Option<bool> {
        let mut result = Some(false);
        for word in words {
            let glob = self.expand_to_pattern(&word.value);
            if glob == "*" {
                return Some(true);
            }
            match Pattern::compile(&glob) {
                Some(pattern) if !is_unknown(text) => {
                    if pattern.is_match(text) {
                        return Some(true);
                    }
                }
                _ => result = None,
            }
        }
        result
    }
}
