//! Loops. One over literal words is unrolled; any other is walked once, with what it changes unknown.

use std::mem;

use brush_parser::ast;

use super::Shell;
use super::control::{Checkpoint, Jump, Outcomes};
use super::state::{State, Status, Value};

const MAX_UNROLLED_ITERATIONS: usize = 256;
/// Each dry run makes at least one more variable unknown, and few loops need more than two.
const MAX_DRY_RUNS: usize = 6;

impl Shell<'_> {
    pub(super) fn run_for(&mut self, clause: &ast::ForClauseCommand) {
        let list = match &clause.values {
            Some(words) => self.expand_words(words),
            None => self.state.arguments.clone(),
        };
        let name = &clause.variable_name;
        if list.inexact_from.is_some() || list.words.len() > MAX_UNROLLED_ITERATIONS {
            return self.run_unbounded_loop(&clause.body.list, |shell| {
                shell.state.assign_value(name, Value::unknown());
                shell.state.status = Status::Unknown;
                shell.split_state()
            });
        }
        let checkpoint = self.create_checkpoint();
        self.state.status = Status::Success;
        for word in list.words {
            self.state.assign_value(name, Value::Scalar(word));
            self.run_iteration(&clause.body.list);
        }
        self.leave_loop(&checkpoint);
        self.restore_branch(checkpoint);
    }

    /// `repeats_on_success` is true for `while`, and false for `until`.
    pub(super) fn run_while(
        &mut self,
        clause: &ast::WhileOrUntilClauseCommand,
        repeats_on_success: bool,
    ) {
        let ast::WhileOrUntilClauseCommand(condition, body, _) = clause;
        self.run_unbounded_loop(&body.list, |shell| {
            let mut outcomes = shell.run_condition(condition);
            if !repeats_on_success {
                mem::swap(&mut outcomes.success, &mut outcomes.failure);
            }
            outcomes
        });
    }

    pub(super) fn run_arithmetic_for(&mut self, clause: &ast::ArithmeticForClauseCommand) {
        self.run_unbounded_loop(&clause.body.list, |shell| {
            let expressions = [&clause.initializer, &clause.condition, &clause.updater];
            for expression in expressions.into_iter().flatten() {
                shell.invalidate_arithmetic(&expression.value);
            }
            shell.state.status = Status::Unknown;
            shell.split_state()
        });
    }

    fn run_iteration(&mut self, body: &ast::CompoundList) {
        let checkpoint = self.create_checkpoint();
        self.run_list(body);
        self.catch_jumps(&checkpoint, Jump::Continue(1));
        self.restore_branch(checkpoint);
    }

    fn leave_loop(&mut self, checkpoint: &Checkpoint) {
        self.catch_jumps(checkpoint, Jump::Break(1));
        for (jump, _) in &mut self.jumps[checkpoint.jump_count..] {
            if let Jump::Break(loop_count) | Jump::Continue(loop_count) = jump {
                *loop_count = loop_count.saturating_sub(1);
            }
        }
    }

    /// `test` gives the state that enters `body` as its success, and the one that leaves the loop as its failure.
    fn run_unbounded_loop(
        &mut self,
        body: &ast::CompoundList,
        test: impl Fn(&mut Self) -> Outcomes,
    ) {
        let checkpoint = self.create_checkpoint();
        self.input = None;
        let run_once = |shell: &mut Self| -> State {
            shell.enter_conditional_branch();
            let Outcomes { success, failure } = test(shell);
            shell.state = success;
            shell.run_iteration(body);
            failure
        };

        let was_dry_run = mem::replace(&mut self.is_dry_run, true);
        let mut is_stable = false;
        for _ in 0..MAX_DRY_RUNS {
            let before = self.copy_state();
            run_once(self);
            self.jumps.truncate(checkpoint.jump_count);
            self.merge_state(before.clone());
            self.state.branch = checkpoint.branch.clone();
            is_stable = self.state.has_same_values(&before);
            if is_stable {
                break;
            }
        }
        if !is_stable {
            self.state.invalidate_variables();
        }
        self.is_dry_run = was_dry_run;

        self.state = run_once(self);
        self.leave_loop(&checkpoint);
        self.state.status = Status::Unknown;
        // Leaving the loop does not exclude having run its body.
        self.state.branch = checkpoint.branch;
        if self.jumps.len() > checkpoint.jump_count {
            self.enter_conditional_branch();
        }
    }
}
