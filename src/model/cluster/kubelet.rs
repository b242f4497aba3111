//! The names, labels and taints that Kubernetes accepts.

/// A lower-case RFC 1123 subdomain.
pub fn is_subdomain(name: &str) -> bool {
    let is_dns_label = |label: &str| {
        has_alphanumeric_ends(label)
            && label
                .bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    name.len() <= 253 && name.split('.').all(is_dns_label)
}

fn has_alphanumeric_ends(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.ends_with(|c: char| c.is_ascii_alphanumeric())
}

fn is_label_part(text: &str) -> bool {
    text.len() <= 63
        && has_alphanumeric_ends(text)
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

/// `key` or `key=value`.
pub fn is_label(label: &str) -> bool {
    let (key, value) = label
        .split_once('=')
        .map_or((label, ""), |(key, value)| (key.trim(), value.trim()));
    let is_valid_key = key
        .split_once('/')
        .map_or(is_label_part(key), |(prefix, name)| {
            is_subdomain(prefix) && is_label_part(name)
        });
    is_valid_key && (value.is_empty() || is_label_part(value))
}

/// A label that a kubelet may not set on its own node.
pub fn is_reserved_label(label: &str) -> bool {
    const KUBELET_LABELS: [&str; 10] = [
        "kubernetes.io/hostname",
        "kubernetes.io/os",
        "kubernetes.io/arch",
        "beta.kubernetes.io/os",
        "beta.kubernetes.io/arch",
        "beta.kubernetes.io/instance-type",
        "topology.kubernetes.io/zone",
        "topology.kubernetes.io/region",
        "failure-domain.beta.kubernetes.io/zone",
        "failure-domain.beta.kubernetes.io/region",
    ];
    let key = label.split('=').next().unwrap_or_default().trim();
    let namespace = format!(
        ".{}",
        key.split_once('/')
            .map_or_default(|(namespace, _)| namespace)
    );
    let is_under = |domains: [&str; 2]| domains.iter().any(|domain| namespace.ends_with(domain));
    is_under([".kubernetes.io", ".k8s.io"])
        && !is_under([".kubelet.kubernetes.io", ".node.kubernetes.io"])
        && !KUBELET_LABELS.contains(&key)
}

/// `key[=value]:Effect`, or with a final `-` one to remove.
pub fn is_taint(taint: &str) -> bool {
    let has_effect = |(label, effect)| {
        is_label(label) && ["NoSchedule", "PreferNoSchedule", "NoExecute"].contains(&effect)
    };
    taint.ends_with('-') || taint.split_once(':').is_some_and(has_effect)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_and_taints_follow_the_kubelet() {
        for allowed in [
            "cattle.io/os=linux",
            "a",
            "a=",
            "node.kubernetes.io/pool=x",
            "topology.kubernetes.io/zone=a",
            "notkubernetes.io/x=y",
        ] {
            assert!(
                is_label(allowed) && !is_reserved_label(allowed),
                "{allowed}"
            );
        }
        for reserved in [
            "node-role.kubernetes.io/worker=true",
            "kubernetes.io/role=x",
            "x.k8s.io/y",
        ] {
            assert!(is_reserved_label(reserved), "{reserved}");
        }
        for malformed in [
            "a b=c",
            "a=b c",
            "a:b",
            "Big.Prefix/a=b",
            "a/b/c=d",
            "=b",
            "a=b/c",
        ] {
            assert!(!is_label(malformed), "{malformed}");
        }
        assert!(
            is_taint("a=b:NoSchedule")
                && is_taint("a:NoExecute")
                && !is_taint("a=b:noschedule")
                && !is_taint("a=b")
        );
    }
}
