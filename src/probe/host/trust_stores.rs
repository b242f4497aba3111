//! The CA certificates that curl and Go programs find on this machine.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use crate::join::script::effects::Effects;
use crate::join::{Join, JoinKind};
use crate::model::linux::env_file::{Env, get_value, is_unknown};
use crate::model::linux::os::{Family, Os};
use crate::model::tls::certificate::{self, Der};
use crate::model::tls::rancher::{Stage, TrustStores};
use crate::model::tls::trust::{CA_BUNDLES, DEFAULT_CA_BUNDLE, TrustStore, UNKNOWN_CERTIFICATE};
use crate::rootfs::{MAX_FILE_BYTES, RootFs};
use crate::util::fact::{Unavailable, UndecidedCause};

const SITE_ANCHOR_DIRECTORIES: [&str; 3] = [
    "/usr/local/share/ca-certificates",
    "/etc/pki/ca-trust/source/anchors",
    "/etc/pki/trust/anchors",
];
const SITE_ANCHOR_DEPTH: usize = 2;
const BUNDLE_UPDATERS: [&str; 2] = ["update-ca-certificates", "update-ca-trust"];

#[derive(Clone, Copy, PartialEq)]
enum LinkPolicy {
    Follow,
    /// For a directory whose links only repeat the bundle.
    Skip,
}

pub struct StoreReader<'a> {
    root: &'a RootFs,
    effects: &'a Effects,
    cache: RefCell<HashMap<String, TrustStore>>,
}

impl<'a> StoreReader<'a> {
    pub fn new(root: &'a RootFs, effects: &'a Effects) -> Self {
        Self {
            root,
            effects,
            cache: RefCell::default(),
        }
    }

    pub fn load_for_curl(&self, env: &Env, ca_file: Option<&str>) -> TrustStore {
        let path = ca_file
            .or(get_value(env, "CURL_CA_BUNDLE"))
            .or(get_value(env, "SSL_CERT_FILE"));
        self.predict_file(path.unwrap_or_else(|| self.find_bundle()))
    }

    pub fn load_for_go(&self, env: &Env) -> TrustStore {
        let file = get_value(env, "SSL_CERT_FILE");
        let directories = get_value(env, "SSL_CERT_DIR");
        let links = if file.is_some() || directories.is_some() {
            LinkPolicy::Follow
        } else {
            LinkPolicy::Skip
        };
        let bundle = self.predict_file(file.unwrap_or_else(|| self.find_bundle()));
        let additions = directories
            .unwrap_or("/etc/ssl/certs:/etc/pki/tls/certs")
            .split(':')
            .flat_map(|directory| self.read_directory(directory, links, 0));
        extend_store(&bundle, additions)
    }

    pub fn load_for_join(&self, join: &Join, os: &Os) -> TrustStores {
        let mut public = self.read_public_roots();
        if join.kind == JoinKind::DockerAgent {
            let mounted = self.read_directory("/etc/kubernetes/ssl/certs", LinkPolicy::Follow, 0);
            public = extend_store(&public, mounted);
        }
        let ca_file = join
            .fetch
            .as_ref()
            .and_then(|fetch| fetch.ca_file.as_deref());
        TrustStores {
            first_fetch: self.load_for_curl(join.get_env(Stage::FirstFetch), ca_file),
            script: self.load_for_curl(join.get_env(Stage::Script), None),
            agent: self.load_for_go(join.get_env(Stage::Agent)),
            public,
            curl_reads_ca_directory: !matches!(os.get_family(), Family::Rhel(_) | Family::Euler),
        }
    }

    /// The bundle without the site's own CAs, which a container does not have.
    fn read_public_roots(&self) -> TrustStore {
        let path = self.find_bundle();
        let mut bundle = self.read_file(path);
        if bundle.is_empty() {
            bundle = self.predict_file(path);
        }
        let mut site_anchors: HashSet<Der> = self.read_site_anchors().collect();
        site_anchors.remove(&UNKNOWN_CERTIFICATE);
        if site_anchors.is_empty() {
            return bundle;
        }
        bundle
            .iter()
            .filter(|der| !site_anchors.contains(*der))
            .cloned()
            .collect()
    }

    fn find_bundle(&self) -> &'static str {
        let may_exist = |path: &&str| {
            self.root
                .read_entry(path)
                .map_or_else(is_withheld, |entry| entry.is_some())
        };
        CA_BUNDLES
            .into_iter()
            .find(may_exist)
            .unwrap_or(DEFAULT_CA_BUNDLE)
    }

    fn read_file(&self, path: &str) -> TrustStore {
        let read = || match self.root.read_bytes(path, MAX_FILE_BYTES) {
            Ok(bytes) => certificate::parse_pem(&bytes.unwrap_or_default()).into(),
            Err(unavailable) => build_placeholder(unavailable).into(),
        };
        let mut cache = self.cache.borrow_mut();
        cache.entry(path.to_owned()).or_insert_with(read).clone()
    }

    /// The file as it will be once the script has written its files and rebuilt the host's bundle.
    fn predict_file(&self, path: &str) -> TrustStore {
        let store = match self.effects.get_planned_content(path) {
            Some(text) => parse_planned_content(&text).into(),
            None => self.read_file(path),
        };
        if !CA_BUNDLES.contains(&path) {
            return store;
        }
        let steps = &self.effects.steps;
        let adds_anchor = steps.iter().any(|step| {
            step.program == "trust" && step.arguments.iter().any(|word| word == "anchor")
        });
        if adds_anchor {
            return extend_store(&store, [UNKNOWN_CERTIFICATE]);
        }
        if steps
            .iter()
            .any(|step| BUNDLE_UPDATERS.contains(&step.program.as_str()))
        {
            return extend_store(
                &store,
                self.read_site_anchors().chain(self.list_planned_anchors()),
            );
        }
        if store.is_empty() && self.effects.installs_package("ca-certificates") {
            return [UNKNOWN_CERTIFICATE].into();
        }
        store
    }

    fn list_planned_anchors(&self) -> Vec<Der> {
        let mut anchors = Vec::new();
        for (path, text) in &self.effects.files {
            if SITE_ANCHOR_DIRECTORIES
                .iter()
                .any(|directory| path.starts_with(directory))
            {
                anchors.extend(parse_planned_content(text));
            }
        }
        anchors
    }

    fn read_site_anchors(&self) -> impl Iterator<Item = Der> {
        SITE_ANCHOR_DIRECTORIES.iter().flat_map(|directory| {
            self.read_directory(directory, LinkPolicy::Follow, SITE_ANCHOR_DEPTH)
        })
    }

    fn read_directory(&self, directory: &str, links: LinkPolicy, max_depth: usize) -> Vec<Der> {
        let entries = match self.root.list_entries(directory) {
            Ok(entries) => entries,
            Err(unavailable) => return build_placeholder(unavailable),
        };
        let mut certificates = Vec::new();
        for (name, file_type) in entries {
            let path = format!("{}/{name}", directory.trim_end_matches('/'));
            let is_skipped_link = file_type.is_symlink() && links == LinkPolicy::Skip;
            if file_type.is_dir() {
                if max_depth > 0 {
                    certificates.extend(self.read_directory(&path, links, max_depth - 1));
                }
            } else if !is_skipped_link && !CA_BUNDLES.contains(&path.as_str()) {
                certificates.extend_from_slice(&self.read_file(&path));
            }
        }
        certificates
    }
}

/// Whether the real client, as root or once the mount responds, may read what could not be read here.
fn is_withheld(unavailable: Unavailable) -> bool {
    matches!(
        unavailable,
        Unavailable::Undecided(UndecidedCause::NeedsRoot | UndecidedCause::FileTimeout, _)
    )
}

/// With the placeholder, an unknown issuer is undecided and not a failure.
fn build_placeholder(unavailable: Unavailable) -> Vec<Der> {
    if is_withheld(unavailable) {
        vec![UNKNOWN_CERTIFICATE]
    } else {
        Vec::new()
    }
}

fn parse_planned_content(text: &str) -> Vec<Der> {
    let mut certificates = certificate::parse_pem(text.as_bytes());
    if is_unknown(text) {
        certificates.push(UNKNOWN_CERTIFICATE);
    }
    certificates
}

fn extend_store(store: &TrustStore, additions: impl IntoIterator<Item = Der>) -> TrustStore {
    let mut additions = additions.into_iter().peekable();
    if additions.peek().is_none() {
        return store.clone();
    }
    store.iter().cloned().chain(additions).collect()
}
