//! Lists, conditionals, subshells and function calls.

use std::mem;

use brush_parser::ast::{self, AndOr, CaseItemPostAction, CompoundCommand};

use super::state::{State, Status, Value, WordList};
use super::{Branch, MAX_WORK, Shell, Stage};

/// Bounds the walker's own recursion.
const MAX_NESTING_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Jump {
    Exit,
    Return,
    /// With the number of loops to leave.
    Break(usize),
    Continue(usize),
}

/// The states after a condition. One is unreachable when the condition is decided.
#[derive(Default)]
pub(super) struct Outcomes {
    pub success: State,
    pub failure: State,
}

/// The start of a construct whose branches join again at its end.
pub(super) struct Checkpoint {
    pub branch: Branch,
    pub jump_count: usize,
}

impl Shell<'_> {
    pub(super) fn copy_state(&mut self) -> State {
        self.work += self.state.estimate_copy_work();
        self.state.clone()
    }

    /// Takes the current state and divides it by its exit status.
    pub(super) fn split_state(&mut self) -> Outcomes {
        let mut outcomes = Outcomes::default();
        match self.state.status {
            Status::Success => outcomes.success = mem::take(&mut self.state),
            Status::Failure => outcomes.failure = mem::take(&mut self.state),
            Status::ExpectedSuccess | Status::Unknown => {
                self.fork_count += 1;
                outcomes.success = self.copy_state();
                outcomes.failure = mem::take(&mut self.state);
                outcomes.success.branch.push_decision(self.fork_count, true);
                outcomes
                    .failure
                    .branch
                    .push_decision(self.fork_count, false);
                outcomes.success.status = Status::Success;
                outcomes.failure.status = Status::Failure;
            }
        }
        outcomes
    }

    /// Marks what follows as conditional, without excluding any other branch.
    pub(super) fn enter_conditional_branch(&mut self) {
        self.fork_count += 1;
        self.state.branch.push_decision(self.fork_count, true);
    }

    pub(super) fn merge_state(&mut self, other: State) {
        if !self.state.is_reachable {
            self.state = other;
        } else if other.is_reachable {
            self.state.merge(other);
            self.enter_conditional_branch();
        }
    }

    pub(super) fn create_checkpoint(&self) -> Checkpoint {
        Checkpoint {
            branch: self.state.branch.clone(),
            jump_count: self.jumps.len(),
        }
    }

    /// Unless a branch has jumped out, what follows runs whenever the construct does.
    pub(super) fn restore_branch(&mut self, checkpoint: Checkpoint) {
        if self.jumps.len() == checkpoint.jump_count {
            self.state.branch = checkpoint.branch;
        }
    }

    pub(super) fn start_jump(&mut self, jump: Jump) {
        self.jumps.push((jump, mem::take(&mut self.state)));
    }

    /// Merges in the states that have made `jump` since `checkpoint`.
    pub(super) fn catch_jumps(&mut self, checkpoint: &Checkpoint, jump: Jump) {
        for (pending, state) in self.jumps.split_off(checkpoint.jump_count) {
            if pending == jump {
                self.merge_state(state);
            } else {
                self.jumps.push((pending, state));
            }
        }
    }

    pub(super) fn run_program(&mut self, program: &ast::Program) {
        for list in &program.complete_commands {
            self.run_list(list);
        }
    }

    pub(super) fn run_list(&mut self, list: &ast::CompoundList) {
        if self.nesting_depth >= MAX_NESTING_DEPTH {
            self.work += MAX_WORK;
        }
        self.nesting_depth += 1;
        for ast::CompoundListItem(chain, separator) in &list.0 {
            if !self.can_continue() {
                break;
            }
            if matches!(separator, ast::SeparatorOperator::Async) {
                self.run_in_subshell(|shell| shell.run_chain(chain));
                self.state.status = Status::Success;
            } else {
                self.run_chain(chain);
            }
        }
        self.nesting_depth -= 1;
    }

    pub(super) fn run_condition(&mut self, list: &ast::CompoundList) -> Outcomes {
        self.condition_depth += 1;
        self.run_list(list);
        self.condition_depth -= 1;
        self.split_state()
    }

    /// Pipelines that `&&` and `||` connect.
    fn run_chain(&mut self, chain: &ast::AndOrList) {
        let checkpoint = self.create_checkpoint();
        let mut pipeline = &chain.first;
        let mut skipping = State::default();
        for link in &chain.additional {
            self.condition_depth += 1;
            self.run_pipeline(pipeline);
            self.condition_depth -= 1;
            if matches!(link, AndOr::And(_)) && self.state.status == Status::ExpectedSuccess {
                self.state.status = Status::Success;
            }
            let Outcomes { success, failure } = self.split_state();
            let (next, required_status, mut running, mut stopped) = match link {
                AndOr::And(next) => (next, Status::Success, success, failure),
                AndOr::Or(next) => (next, Status::Failure, failure, success),
            };
            let resumed = if skipping.status == required_status {
                &mut running
            } else {
                &mut stopped
            };
            self.state = mem::take(resumed);
            self.merge_state(skipping);
            *resumed = mem::take(&mut self.state);
            (pipeline, self.state, skipping) = (next, running, stopped);
        }
        self.run_pipeline(pipeline);
        if self.triggers_error_exit(pipeline) {
            self.start_jump(Jump::Exit);
        }
        self.merge_state(skipping);
        self.restore_branch(checkpoint);
    }

    fn triggers_error_exit(&self, pipeline: &ast::Pipeline) -> bool {
        // A group's own commands have already been tested.
        let is_group = matches!(
            pipeline.seq.as_slice(),
            [ast::Command::Compound(command, _)] if !matches!(command, CompoundCommand::Subshell(_))
        );
        self.state.exits_on_error
            && self.state.status == Status::Failure
            && self.condition_depth == 0
            && !pipeline.bang
            && !is_group
    }

    /// Only the exit status of `body` outlasts it.
    pub(super) fn run_in_subshell(&mut self, body: impl FnOnce(&mut Self)) {
        let mut parent = self.copy_state();
        let jump_count = self.jumps.len();
        body(self);
        for (_, state) in self.jumps.split_off(jump_count) {
            self.merge_state(state);
        }
        parent.status = self.state.status;
        parent.expanded_names.append(&mut self.state.expanded_names);
        self.state = parent;
    }

    pub(super) fn run_compound(&mut self, command: &CompoundCommand) {
        match command {
            CompoundCommand::BraceGroup(group) => self.run_list(&group.list),
            CompoundCommand::Subshell(group) => {
                self.run_in_subshell(|shell| shell.run_list(&group.list));
            }
            CompoundCommand::IfClause(clause) => self.run_if(clause),
            CompoundCommand::CaseClause(clause) => self.run_case(clause),
            CompoundCommand::ForClause(clause) => self.run_for(clause),
            CompoundCommand::WhileClause(clause) => self.run_while(clause, true),
            CompoundCommand::UntilClause(clause) => self.run_while(clause, false),
            CompoundCommand::ArithmeticForClause(clause) => self.run_arithmetic_for(clause),
            CompoundCommand::Arithmetic(command) => {
                self.invalidate_arithmetic(&command.expr.value);
                self.state.status = Status::Unknown;
            }
            CompoundCommand::Coprocess(_) => self.state.status = Status::Unknown,
        }
    }

    fn run_if(&mut self, clause: &ast::IfClauseCommand) {
        let checkpoint = self.create_checkpoint();
        let alternatives = clause.elses.iter().flatten();
        let arms = std::iter::once((Some(&clause.condition), &clause.then))
            .chain(alternatives.map(|arm| (arm.condition.as_ref(), &arm.body)));
        let mut finished = State::default();
        for (condition, body) in arms {
            let mut remaining = State::default();
            if let Some(condition) = condition {
                let outcomes = self.run_condition(condition);
                (self.state, remaining) = (outcomes.success, outcomes.failure);
            }
            self.run_list(body);
            self.merge_state(finished);
            finished = mem::replace(&mut self.state, remaining);
        }
        self.state.status = Status::Success;
        self.merge_state(finished);
        self.restore_branch(checkpoint);
    }

    fn run_case(&mut self, clause: &ast::CaseClauseCommand) {
        let checkpoint = self.create_checkpoint();
        let subject = self.expand_to_string(&clause.value.value);
        let mut finished = State::default();
        let mut falling_through = State::default();
        for item in &clause.cases {
            self.state.status = self.match_any_pattern(&subject, &item.patterns).into();
            let Outcomes { success, failure } = self.split_state();
            self.state = success;
            self.merge_state(mem::take(&mut falling_through));
            if let Some(body) = &item.cmd {
                self.run_list(body);
            }
            match item.post_action {
                CaseItemPostAction::ExitCase => {
                    self.merge_state(finished);
                    finished = mem::replace(&mut self.state, failure);
                }
                CaseItemPostAction::UnconditionallyExecuteNextCaseItem => {
                    falling_through = mem::replace(&mut self.state, failure);
                }
                CaseItemPostAction::ContinueEvaluatingCases => self.merge_state(failure),
            }
        }
        self.state.status = Status::Success;
        self.merge_state(falling_through);
        self.merge_state(finished);
        self.restore_branch(checkpoint);
    }

    pub(super) fn call_function(&mut self, body: &ast::FunctionBody, stage: &Stage) {
        let checkpoint = self.create_checkpoint();
        let caller_arguments: WordList =
            mem::replace(&mut self.state.arguments, stage.list_arguments());
        self.state.frames.push(Default::default());
        for (name, value) in &stage.assignments {
            self.state.declare_local(name);
            self.state.assign_value(name, Value::Scalar(value.clone()));
            self.state.export_variable(name);
        }
        self.call_depth += 1;
        let redirections = self.expand_redirections(body.1.as_ref());
        self.run_redirected(&redirections, |shell| shell.run_compound(&body.0));
        self.call_depth -= 1;
        self.state.pop_frame();
        for (_, state) in &mut self.jumps[checkpoint.jump_count..] {
            state.pop_frame();
        }
        self.catch_jumps(&checkpoint, Jump::Return);
        self.state.arguments = caller_arguments;
        self.restore_branch(checkpoint);
    }
}
