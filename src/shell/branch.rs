//! Identifies the part of a script that runs under one set of undecided conditions.

/// The decisions that lead to a command, outermost first. It is empty for a command that always runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Branch(Vec<Decision>);

#[derive(Clone, Copy, Debug, PartialEq)]
struct Decision {
    fork_id: usize,
    outcome: bool,
}

impl Branch {
    pub(super) fn push_decision(&mut self, fork_id: usize, outcome: bool) {
        self.0.push(Decision { fork_id, outcome });
    }

    pub(super) fn get_depth(&self) -> usize {
        self.0.len()
    }

    pub(super) fn keep_common_prefix(&mut self, other: &Self) {
        self.0.truncate(self.count_common_decisions(other));
    }

    fn count_common_decisions(&self, other: &Self) -> usize {
        let pairs = self.0.iter().zip(&other.0);
        pairs.take_while(|(left, right)| left == right).count()
    }

    /// Whether `other` is taken whenever this branch is.
    pub fn implies(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    /// Whether no run of the script takes both branches.
    pub fn excludes(&self, other: &Self) -> bool {
        let index = self.count_common_decisions(other);
        match (self.0.get(index), other.0.get(index)) {
            (Some(left), Some(right)) => left.fork_id == right.fork_id,
            _ => false,
        }
    }
}
