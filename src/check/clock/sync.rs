//! Whether the clock is synchronized, and the hardware clock is in UTC.

use crate::check::prelude::*;
use crate::model::linux::os::{Family, Package};

pub const CHECK: Check = check!(
    "clock.sync",
    Scope::Node,
    Code,
    list_required_facts,
    evaluate
);

const ADJTIME_FILE: &str = "/etc/adjtime";

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    #[serde(rename = "not-synchronised")]
    NotSynchronized {
        install: Option<Vec<String>>,
        service: &'static str,
    },
    RtcLocal,
}

fn list_required_facts(_: &Join) -> Vec<FactRequest> {
    vec![
        FactRequest::ClockDiscipline,
        FactRequest::File(ADJTIME_FILE.into()),
    ]
}

fn evaluate(context: &Context) -> CheckResult {
    let mut findings = Vec::new();
    if context
        .host
        .text(ADJTIME_FILE)
        .is_ok_and(|text| text.ends_with("LOCAL"))
    {
        findings.push(Finding::warn(
            Code::RtcLocal,
            "the hardware clock is kept in local time",
        ));
    }
    let discipline = match context.host.clock_discipline() {
        Ok(discipline) => discipline,
        Err(reason) if findings.is_empty() => return Err(reason),
        Err(_) => return Ok(CheckOutput::from_findings(findings)),
    };
    if !discipline.is_synchronized {
        let code = Code::NotSynchronized {
            install: context.build_install_command(&[Package::Executable("chrony")]),
            service: if context.machine.os.get_family() == Family::Debian {
                "chrony"
            } else {
                "chronyd"
            },
        };
        findings.insert(0, Finding::warn(code, "the clock is not synchronized"));
    }
    let summary = format!(
        "the clock is synchronized, to within {:.0} ms",
        discipline.max_error * 1000.0
    );
    Ok(CheckOutput::new(summary, findings))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{assert_findings, assert_passes};
    use crate::facts::builder::FactsBuilder;
    use crate::facts::host::ClockDiscipline;
    use crate::facts::request::Observation;

    #[test]
    fn unsynchronized_clock_warns() {
        assert_passes(&CHECK, FactsBuilder::agent(Distro::K3s));
        let discipline = Observation::ClockDiscipline(ClockDiscipline {
            is_synchronized: false,
            max_error: 16.0,
        });
        let node = FactsBuilder::agent(Distro::K3s)
            .with_observation(FactRequest::ClockDiscipline, Ok(discipline));
        assert_findings(&CHECK, node, &[("not-synchronised", Severity::Warn)]);
    }

    #[test]
    fn hardware_clock_in_local_time_warns() {
        let node = FactsBuilder::agent(Distro::K3s).with_file(ADJTIME_FILE, "0 0 0\n0\nLOCAL\n");
        assert_findings(&CHECK, node, &[("rtc-local", Severity::Warn)]);
    }
}
