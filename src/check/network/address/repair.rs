//! Finds the script step that could create a missing interface, address or route.

use std::net::IpAddr;

use crate::check::analysis::node::steps::{
    applies_network_config, find_repair_step, find_started_vpn, has_argument, is_ip_command,
    may_mention,
};
use crate::join::Join;
use crate::join::script::effects::ScriptStep;

const ADD_VERBS: [&str; 4] = ["add", "replace", "change", "append"];

#[derive(Clone, Copy)]
pub enum Resource<'a> {
    DefaultRoute,
    Address(IpAddr),
    Interface(&'a str),
    /// An address and a default route of one IP family.
    Family {
        is_ipv6: bool,
    },
}

pub fn find_repair<'a>(join: &'a Join, resource: Resource) -> Option<&'a ScriptStep> {
    find_repair_step(join, |step| {
        applies_network_config(step) || could_create(step, resource)
    })
}

fn could_create(step: &ScriptStep, resource: Resource) -> bool {
    let adds_address = is_ip_command(step, "address", &ADD_VERBS)
        || (step.program == "ifconfig" && step.arguments.len() > 1);
    match resource {
        Resource::DefaultRoute => adds_default_route(step),
        Resource::Address(address) => match find_started_vpn(step) {
            Some("tailscale") => is_tailscale_address(address),
            Some(_) => true,
            None => adds_address && may_mention(step, &address.to_string()),
        },
        Resource::Interface(name) => match find_started_vpn(step) {
            Some("tailscale") => name.starts_with("tailscale"),
            Some("wg-quick") => may_mention(step, name),
            Some(_) => true,
            None => {
                let changes_interface = is_ip_command(step, "link", &["add", "set"])
                    || is_ip_command(step, "tuntap", &["add"])
                    || is_ip_command(step, "address", &["delete", "flush"]);
                (adds_address || changes_interface) && may_mention(step, name)
            }
        },
        Resource::Family { is_ipv6 } => {
            let enables_ipv6 = step.program == "sysctl" && may_mention(step, "ipv6");
            let names_ipv6 = has_argument(step, "-6") || may_mention(step, ":");
            let matches_family = if is_ipv6 {
                names_ipv6
            } else {
                !has_argument(step, "-6")
            };
            (is_ipv6 && enables_ipv6)
                || (matches_family && (adds_address || adds_default_route(step)))
        }
    }
}

fn adds_default_route(step: &ScriptStep) -> bool {
    let adds_route = is_ip_command(step, "route", &ADD_VERBS)
        || (step.program == "route" && has_argument(step, "add"));
    adds_route
        && (may_mention(step, "default")
            || step
                .arguments
                .iter()
                .any(|argument| argument.ends_with("/0")))
}

fn is_tailscale_address(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => matches!(address.octets(), [100, 64..128, ..]),
        IpAddr::V6(address) => address.is_unique_local(),
    }
}
