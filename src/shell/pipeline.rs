//! Pipelines, and the text that flows through them into files and command substitutions.

use std::mem;
use std::rc::Rc;

use brush_parser::ast::{self, Command};

use super::state::{State, Status, WordList};
use super::{Branch, ChildScript, MIN_WORK, Shell, Stage, build_unknown_output, parse};

/// Bounds recursive functions, sourced files and child shells.
pub(super) const MAX_CALL_DEPTH: usize = 8;

/// Where standard output goes.
pub(super) enum Sink {
    Terminal,
    File(String),
    /// A pipe or a command substitution, and the branch that opened it.
    Capture {
        text: String,
        branch: Branch,
    },
}

impl Shell<'_> {
    pub(super) fn run_pipeline(&mut self, pipeline: &ast::Pipeline) {
        if !self.can_continue() {
            return;
        }
        self.work += MIN_WORK;
        let mut stages = Vec::new();
        if let Some((last, upstream)) = pipeline.seq.split_last() {
            for command in upstream {
                let output = self.capture_output(|shell| shell.run_command(command, &mut stages));
                self.input = Some(output);
            }
            if upstream.is_empty() {
                self.run_command(last, &mut stages);
            } else {
                self.run_in_subshell(|shell| shell.run_command(last, &mut stages));
                self.input = None;
                if self.state.may_use_pipefail && self.state.status == Status::Success {
                    self.state.status = Status::ExpectedSuccess;
                }
            }
        }
        let has_executable = stages.iter().any(|stage| !stage.words.is_empty());
        if has_executable && self.can_continue() && !self.is_dry_run {
            self.work += self.state.variables.len() + self.state.branch.get_depth();
            self.work += self.host.visit_pipeline(&stages, &self.state);
        }
        if pipeline.bang {
            self.state.status = match self.state.status {
                Status::Success => Status::Failure,
                Status::Failure => Status::Success,
                Status::ExpectedSuccess | Status::Unknown => Status::Unknown,
            };
        }
    }

    /// Adds the command to `stages`. One that the shell runs itself is a stage with no words.
    fn run_command(&mut self, command: &Command, stages: &mut Vec<Stage>) {
        let mut stage = Stage::default();
        match command {
            Command::Simple(simple) => {
                stage = self.expand_command(simple, stages);
                if !self.run_simple_command(&mut stage) {
                    stage.words.clear();
                }
            }
            Command::Compound(compound, redirections) => {
                let redirections = self.expand_redirections(redirections.as_ref());
                self.run_redirected(&redirections, |shell| shell.run_compound(compound));
            }
            Command::Function(function) => {
                let body = Rc::new(function.body.clone());
                let name = function.fname.value.clone();
                self.work += body.to_string().len();
                self.state.functions.insert(name, Some(body));
                self.state.status = Status::Success;
            }
            Command::ExtendedTest(test, _) => {
                self.state.status = self.evaluate_extended_test(&test.expr).into();
            }
        }
        stages.push(stage);
    }

    /// Returns whether the host is to see the command.
    fn run_simple_command(&mut self, stage: &mut Stage) -> bool {
        let Some(name) = stage.words.first() else {
            // In a branch, as in `[ -f x ] || >x`, it only makes sure that the file exists.
            if let Some((_, append)) = &mut stage.output {
                *append |= self.state.branch.get_depth() > 0;
            }
            self.run_redirected(stage, |_| {});
            return false;
        };
        if let Some(body) = self.state.functions.get(name).cloned() {
            match body {
                Some(body) if self.call_depth < MAX_CALL_DEPTH => {
                    self.run_redirected(stage, |shell| shell.call_function(&body, stage));
                    return false;
                }
                // A recursive call changes nothing that the calls around it have not.
                Some(_) => {}
                None => self.state.invalidate_variables(),
            }
            self.state.status = Status::Unknown;
            return true;
        }
        if self.run_builtin(stage) {
            return false;
        }
        if stage.input.is_none() && !matches!(name.as_str(), "echo" | "printf" | "mkdir") {
            stage.input = self.input.take();
        }
        if self.call_depth < MAX_CALL_DEPTH
            && let Some(child) = self.host.find_child_script(stage, &self.state)
            && let Some(program) = self.parse_nested_script(&child.text)
        {
            self.run_redirected(stage, |shell| shell.run_child_script(&program, &child));
            return false;
        }
        let output = self.host.predict_output(stage, &self.state);
        let output = output.unwrap_or_else(build_unknown_output);
        self.run_redirected(stage, |shell| shell.write_output(&output));
        self.state.status = if self.host.expects_success(stage) {
            Status::ExpectedSuccess
        } else {
            Status::Unknown
        };
        true
    }

    /// `None` for text that cannot be parsed. That makes its result unknown, and does not reject the whole script.
    pub(super) fn parse_nested_script(&mut self, text: &str) -> Option<ast::Program> {
        self.work += text.len() + MIN_WORK;
        if self.is_over_budget() {
            return None;
        }
        parse::parse_program(text).ok()
    }

    fn run_child_script(&mut self, program: &ast::Program, child: &ChildScript) {
        self.call_depth += 1;
        let condition_depth = mem::take(&mut self.condition_depth);
        self.input.take_if(|input| *input == child.text);
        self.run_in_subshell(|shell| {
            let parent = mem::take(&mut shell.state);
            shell.state = State {
                branch: parent.branch,
                working_directory: parent.working_directory,
                has_unknown_source: parent.has_unknown_source,
                arguments: WordList {
                    words: child.arguments.clone(),
                    inexact_from: child.arguments.iter().position(|it| super::is_unknown(it)),
                },
                ..State::new(&child.environment, child.dialect)
            };
            shell.run_program(program);
        });
        self.condition_depth = condition_depth;
        self.call_depth -= 1;
    }

    /// Runs `body` with the standard input and output of `stage`.
    pub(super) fn run_redirected(&mut self, stage: &Stage, body: impl FnOnce(&mut Self)) {
        let outer_input = stage.input.clone().map(|input| self.input.replace(input));
        let mut outer_sink = None;
        if let Some((path, append)) = &stage.output {
            self.write_file(path, "", *append);
            outer_sink = Some(mem::replace(&mut self.sink, Sink::File(path.clone())));
        }
        body(self);
        if let Some(sink) = outer_sink {
            self.sink = sink;
        }
        if let Some(input) = outer_input {
            self.input = input;
        }
    }

    /// Runs `body` in a subshell, and returns what it prints.
    pub(super) fn capture_output(&mut self, body: impl FnOnce(&mut Self)) -> String {
        let capture = Sink::Capture {
            text: String::new(),
            branch: self.state.branch.clone(),
        };
        let outer_sink = mem::replace(&mut self.sink, capture);
        self.run_in_subshell(body);
        match mem::replace(&mut self.sink, outer_sink) {
            Sink::Capture { text, .. } => text,
            _ => build_unknown_output(),
        }
    }

    pub(super) fn write_output(&mut self, output: &str) {
        self.work += output.len();
        if output.is_empty() {
            return;
        }
        match &mut self.sink {
            Sink::Terminal => {}
            Sink::Capture { text, branch } if *branch == self.state.branch => text.push_str(output),
            Sink::Capture { text, .. } => text.push_str(&build_unknown_output()),
            Sink::File(path) => {
                let path = path.clone();
                self.write_file(&path, output, true);
            }
        }
    }

    pub(super) fn write_file(&mut self, path: &str, text: &str, append: bool) {
        self.work += path.len() + self.state.branch.get_depth();
        if !self.is_dry_run && self.can_continue() {
            self.host.write_file(path, text, append, &self.state);
        }
    }

    pub(super) fn read_file(&mut self, path: &str) -> Option<String> {
        let path = self.state.resolve_path(path);
        let text = self.host.read_file(&path, &self.state)?;
        self.work += text.len();
        Some(text)
    }
}
