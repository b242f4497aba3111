use std::fs;
use std::os::unix::fs::symlink;
use std::time::Instant;

use super::*;
use crate::util::fact::{Unavailable, UndecidedCause};

/// Blocks in an access of /proc, as a system call on a dead mount would.
fn block_on_proc(root: &RootFs) -> io::Result<()> {
    root.access("/proc/version", |_| {
        std::thread::sleep(Duration::from_secs(600));
        Ok(())
    })
}

fn build_root_with_dead_proc() -> RootFs {
    let root = RootFs::default().with_timeout(MIN_FILE_TIMEOUT);
    assert_eq!(
        block_on_proc(&root).unwrap_err().kind(),
        ErrorKind::TimedOut
    );
    root
}

fn is_file_timeout<T>(fact: Result<T, Unavailable>) -> bool {
    matches!(
        fact,
        Err(Unavailable::Undecided(UndecidedCause::FileTimeout, _))
    )
}

#[test]
fn links_never_lead_out_of_an_image() {
    let outside = tempfile::tempdir().unwrap();
    let image = outside.path().join("image");
    fs::create_dir_all(image.join("etc")).unwrap();
    fs::write(outside.path().join("file"), "outside").unwrap();
    fs::write(image.join("file"), "inside").unwrap();
    for (link, target) in [
        ("etc/up", "../../file"),
        ("etc/absolute", "/file"),
        ("etc/directory", "/../.."),
        ("loop", "loop"),
    ] {
        symlink(target, image.join(link)).unwrap();
    }
    symlink(outside.path().join("file"), image.join("host")).unwrap();
    let root = RootFs::image(image);
    for path in [
        "/etc/up",
        "/etc/absolute",
        "/etc/directory/file",
        "/../file",
    ] {
        assert_eq!(root.read_text(path), Ok(Some("inside".into())), "{path}");
    }
    assert_eq!(root.read_text("/host"), Ok(None));
    assert!(root.read_text("/loop").is_err());
}

#[test]
fn a_dead_mount_costs_one_timeout_and_leaves_other_mounts_readable() {
    let root = build_root_with_dead_proc();
    let started = Instant::now();
    for _ in 0..20 {
        assert!(block_on_proc(&root).is_err());
    }
    assert!(started.elapsed() < 10 * MIN_FILE_TIMEOUT);
    assert!(is_file_timeout(root.read_text("/proc/uptime")));
    assert!(root.exists(env!("CARGO_MANIFEST_PATH")));
}

#[test]
fn a_link_into_a_dead_mount_times_out() {
    let directory = tempfile::tempdir().unwrap();
    let link = directory.path().join("link");
    symlink("/proc/uptime", &link).unwrap();
    let root = build_root_with_dead_proc();
    assert!(is_file_timeout(root.read_text(link.to_str().unwrap())));
    assert!(root.exists(directory.path().to_str().unwrap()));
}

#[test]
fn a_timeout_that_was_taken_for_absence_is_listed_and_withholds_the_fact() {
    let root = build_root_with_dead_proc();
    let fact = require_no_timeout(|| Ok(root.clone().exists("/proc/uptime")));
    assert!(is_file_timeout(fact));
    let timeouts = root.list_timeouts();
    let paths: Vec<_> = timeouts.iter().map(|file| &file.path).collect();
    assert_eq!(paths, ["/proc/version", "/proc/uptime"]);
    assert_eq!(
        timeouts[0].reason,
        "cannot read /proc/version and 1 more: the file system at /proc does not respond"
    );
}

#[test]
fn a_batch_completes_past_an_access_that_blocks() {
    let root = RootFs::default().with_timeout(MIN_FILE_TIMEOUT);
    let outcomes = root.run_batch(|root| (block_on_proc(root).is_ok(), root.exists("/")));
    assert_eq!(outcomes, (false, true));
}

#[test]
fn with_timeout_forgets_dead_mounts() {
    let root = build_root_with_dead_proc().with_timeout(DEFAULT_FILE_TIMEOUT);
    assert!(root.exists("/proc/uptime"));
    assert_eq!(root.list_timeouts(), []);
}
