//! Runs rounds until there is an answer: one, or with `--wait` as many as it takes.

use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::output::{self, Progress};
use crate::finding::Severity;
use crate::interrupt;
use crate::report::{Report, Status, Verdict};
use crate::runner::Plan;
use crate::timing::{INITIAL_BACKOFF, INTERRUPT_POLL_INTERVAL, MAX_BACKOFF};
use crate::util::format::format_duration;

/// Why a report is not ready.
#[derive(Debug, PartialEq)]
enum Obstacle {
    Transient(String),
    Permanent(String),
}

pub async fn run_until_ready(
    plan: &mut Plan<'_>,
    wait: Option<Duration>,
    show_progress: bool,
) -> anyhow::Result<Report> {
    interrupt::install_handlers()?;
    let progress = Progress::new(show_progress);
    let (stop_sender, stop) = watch::channel(false);
    let forward_interrupt = async {
        while !interrupt::is_interrupted() {
            tokio::time::sleep(INTERRUPT_POLL_INTERVAL).await;
        }
        stop_sender.send_replace(true);
    };
    let mut report = tokio::select! {
        report = Box::pin(run_rounds(plan, wait, &progress, stop)) => report?,
        _ = futures_util::future::join(forward_interrupt, progress.animate()) => unreachable!("the animation never ends"),
    };
    if interrupt::is_interrupted() {
        report.verdict = report.verdict.max(Verdict::Incomplete);
        report.unchecked.insert(0, "interrupted".to_owned());
    }
    Ok(report)
}

async fn run_rounds(
    plan: &mut Plan<'_>,
    wait: Option<Duration>,
    progress: &Progress,
    mut stop: watch::Receiver<bool>,
) -> anyhow::Result<Report> {
    let start_time = Instant::now();
    let mut report = plan.run_round(&stop).await?;
    let Some(wait) = wait else {
        return Ok(report);
    };
    let mut backoff = INITIAL_BACKOFF;
    // After a failure, one good round may be a server between two restarts.
    let mut requires_confirmation = false;
    while !interrupt::is_interrupted() {
        let remaining = wait.saturating_sub(start_time.elapsed());
        let delay;
        match find_obstacle(&report) {
            None if !requires_confirmation => break,
            None => {
                requires_confirmation = false;
                delay = add_jitter(INITIAL_BACKOFF).min(remaining);
                progress.set_message("nothing fails now; checking once more".to_owned());
            }
            Some(_) if remaining.is_zero() => {
                output::print_notice(&format!(
                    "still not ready after {}",
                    format_duration(start_time.elapsed())
                ));
                break;
            }
            Some(Obstacle::Permanent(description)) => {
                progress.set_message(format!("waiting cannot fix {description}"));
                break;
            }
            Some(Obstacle::Transient(description)) => {
                requires_confirmation = true;
                delay = add_jitter(backoff).min(remaining);
                backoff = (backoff * 2).min(MAX_BACKOFF);
                let (delay, remaining) = (format_duration(delay), format_duration(remaining));
                progress.set_message(format!(
                    "waiting for {description} (next try in {delay}, {remaining} left)"
                ));
            }
        }
        if tokio::time::timeout(delay, stop.wait_for(|stop| *stop))
            .await
            .is_ok()
        {
            break;
        }
        let next_report = plan.run_round(&stop).await?;
        // An interrupted round has fewer results than the one before it.
        if !interrupt::is_interrupted() {
            report = next_report;
        }
    }
    Ok(report)
}

/// From half to one and a half times `delay`, so that a fleet's nodes do not retry together.
fn add_jitter(delay: Duration) -> Duration {
    delay.mul_f64(0.5 + fastrand::f64())
}

/// The first permanent obstacle, else the first transient one.
fn find_obstacle(report: &Report) -> Option<Obstacle> {
    let min_severity = if report.strict {
        Severity::Warn
    } else {
        Severity::Fail
    };
    let mut obstacles = Vec::new();
    for check in report
        .checks
        .iter()
        .filter(|check| check.status.fails(report.strict))
    {
        let is_transient = if check.status == Status::Unknown {
            check.can_be_decided_later()
        } else {
            check.can_clear(min_severity)
        };
        obstacles.push(if is_transient {
            Obstacle::Transient(format!("{}: {}", check.id, check.summary))
        } else {
            Obstacle::Permanent(check.id.clone())
        });
    }
    // A question that is open during a failure may close with it, so questions count only without one.
    if obstacles.is_empty() {
        for question in &report.open_questions {
            obstacles.push(if question.transient {
                Obstacle::Transient(format!("a complete answer: {}", question.summary))
            } else {
                Obstacle::Permanent(format!("an incomplete answer: {}", question.summary))
            });
        }
    }
    obstacles
        .into_iter()
        .min_by_key(|obstacle| matches!(obstacle, Obstacle::Transient(_)))
}
