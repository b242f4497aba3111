#![no_main]

use prejoin::join::script::recognize::is_parser_panic;
use prejoin::join::{Input, resolve};
use prejoin::rootfs::RootFs;

libfuzzer_sys::fuzz_target!(
    init: {
        // As in the program, the shell parser's own panics unwind into an error. Any other is a crash.
        let crash = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| if !is_parser_panic(panic) { crash(panic) }));
    },
    |text: &str| {
        let input = Input { command: Some((text.to_owned(), String::new())), ..Input::default() };
        resolve(&input, &RootFs::image("/nonexistent".into()), None).ok();
    }
);
