#![no_main]

use prejoin::model::cluster::script_header;

libfuzzer_sys::fuzz_target!(|text: &str| {
    script_header::parse(text);
});
