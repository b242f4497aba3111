//! Writing reports, completions and the manual page.

use prejoin::compare;

use crate::network::TestNetwork;

#[test]
fn a_full_disk_leaves_the_old_report_in_place() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.sh("mount -t tmpfs -o size=8k full /mnt; echo old > /mnt/report; head -c 4096 /dev/zero > /mnt/filler");
    assert_eq!(
        node.run("host.tools", &["--output", "/mnt/report"])
            .assert_output_contains("No space left")
            .status,
        Some(2)
    );
    assert_eq!(
        node.sh("ls -A /mnt; cat /mnt/report"),
        "filler\nreport\nold\n"
    );
}

#[test]
fn a_report_is_written_through_a_link_and_appended_to_a_log() {
    let network = TestNetwork::new();
    let printed = network.create_node().sh(
        "cd /mnt; echo old > real; ln -s real link; ln -s /proc/self/fd/1 stdout; echo before > log
         prejoin --only host.tools --format json --output link > /dev/null
         prejoin --only host.tools --format json --output stdout >> log
         readlink link stdout; head -qn1 real log; grep -c schema_version log",
    );
    assert_eq!(printed, "real\n/proc/self/fd/1\n{\nbefore\n1\n");
}

#[test]
fn junit_is_well_formed_and_the_shells_accept_their_completions() {
    let network = TestNetwork::new();
    network.create_node().sh("prejoin --format junit --strict > /report.xml || true; xmllint --noout /report.xml
         for shell in bash zsh fish; do prejoin completions $shell > /completions; $shell -n /completions; done
         prejoin man | man -l - | grep -q -- --probe-for");
}

#[test]
fn a_slow_reader_gets_the_whole_report() {
    let network = TestNetwork::new();
    let node = network.create_node();
    for number in 0..900 {
        let check = format!(
            "id: site.n{number}\npurpose: So?\nrequire: [binary: sh]\nfix: {{description: So.}}"
        );
        node.write(&format!("/etc/prejoin/checks.d/{number}.yaml"), check);
    }
    let report = node.sh(
        "prejoin --only site --format json --output /dev/fd/3 3>&1 >/dev/null | (sleep 1; cat)",
    );
    assert!(report.len() > 64 << 10 && compare::parse_report(&report).is_ok());
}
