#![no_main]

use prejoin::model::registry::config;
use prejoin::model::registry::endpoint::{Client, Image, list_endpoints};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(file) = config::parse(text) {
        for client in [Client::Wharfie, Client::Containerd] {
            list_endpoints(
                client,
                &file,
                &Image::parse("rancher/rke2-runtime:v1"),
                false,
            );
        }
    }
});
