//! The text format of a comparison.

use std::cmp::Reverse;

use super::{Fleet, FleetFinding};
use crate::report::Status;
use crate::report::style::Style;
use crate::util::collections::{group_by, unique};
use crate::util::format::{format_list, pluralize};

impl Fleet {
    pub fn render(&self, style: &Style) -> String {
        let mut sections = Vec::new();
        sections.extend(self.mesh.as_ref().map(|mesh| mesh.render(style)));
        if !self.not_ready.is_empty() {
            sections.push(self.render_table(style));
        }
        let mut findings: Vec<_> = self.causes.iter().chain(&self.conflicts).collect();
        findings.sort_by_key(|finding| Reverse(finding.severity));
        for finding in findings {
            sections.push(self.render_finding(finding, style));
        }
        if !self.unreadable.is_empty() {
            let render_line = |reason| render_heading(Status::Unknown, "unreadable", reason, style);
            let reasons = self.unreadable.iter().map(|report| report.reason.as_str());
            sections.push(reasons.map(render_line).collect());
        }
        sections.push(self.format_conclusion());
        sections.join("\n")
    }

    fn format_conclusion(&self) -> String {
        let mut conclusion = format!(
            "{} of {} ready; {} between nodes",
            self.ready_count,
            pluralize(self.node_count, "node"),
            pluralize(self.conflicts.len(), "conflict")
        );
        if !self.unreadable.is_empty() {
            conclusion += &format!(
                "; {} could not be read",
                pluralize(self.unreadable.len(), "report")
            );
        }
        conclusion + "\n"
    }

    fn render_finding(&self, finding: &FleetFinding, style: &Style) -> String {
        let nodes = format!(
            "{} of {}: {}",
            finding.nodes.len(),
            self.node_count,
            format_list(&finding.nodes)
        );
        render_heading(
            finding.severity.into(),
            &finding.id,
            &finding.message,
            style,
        ) + &style.render_field("Nodes", [nodes.as_str()])
            + &style.render_field("Seen", finding.evidence.iter().map(String::as_str))
            + &style.render_fixes(&finding.fixes)
    }

    /// A row for each set of nodes with the same failing checks, and a column for each of those checks.
    fn render_table(&self, style: &Style) -> String {
        let check_ids = unique(self.not_ready.iter().flat_map(|summary| &summary.failing));
        let header: String = check_ids
            .iter()
            .flat_map(|id| [id.as_str(), "  "])
            .collect();
        let mut table = style.bold(&format!("{header}nodes")) + "\n";
        for (failing, summaries) in group_by(&self.not_ready, |summary| &summary.failing) {
            for id in &check_ids {
                let width = id.len() + 2;
                table += &if failing.contains(id) {
                    style.color_by_status(Status::Fail, &format!("{:width$}", "FAIL"))
                } else {
                    format!("{:width$}", "-")
                };
            }
            table += &format_list(summaries.iter().map(|summary| &summary.node));
            if failing.is_empty() {
                table += " (incomplete)";
            }
            table += "\n";
        }
        table
    }
}

fn render_heading(status: Status, title: &str, message: &str, style: &Style) -> String {
    let prefix = format!(
        "{} {}   ",
        style.color_by_status(status, status.label()),
        style.bold(title)
    );
    let indent = status.label().len() + title.len() + 4;
    style.wrap_after_prefix(&prefix, indent, message)
}
