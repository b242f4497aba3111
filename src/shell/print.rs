//! What `echo` and `printf` print. `None` is unknown.

use super::is_unknown;
use crate::util::format::get_base_name;

/// Bounds the output of a `printf` that repeats its format.
const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// Which shell runs the script.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Dialect {
    Bash,
    /// `sh`, which is dash on some systems and bash on others.
    Sh,
    /// A paste. Its bash syntax is taken as evidence of bash.
    #[default]
    Unspecified,
}

impl Dialect {
    pub fn from_shebang(script: &str) -> Self {
        let first_line = script.lines().next().unwrap_or_default();
        match first_line.strip_prefix("#!") {
            Some(line) if line.split(' ').any(|it| get_base_name(it) == "bash") => Self::Bash,
            Some(_) => Self::Sh,
            None => Self::Unspecified,
        }
    }
}

pub fn format_echo(arguments: &[String], dialect: Dialect) -> Option<String> {
    let is_option = |word: &&String| {
        word.strip_prefix('-').is_some_and(|letters| {
            !letters.is_empty() && letters.chars().all(|letter| "neE".contains(letter))
        })
    };
    let (options, operands) = arguments.split_at(arguments.iter().take_while(is_option).count());
    let options = options.concat();
    // dash prints any option but `-n`, and always interprets escapes.
    if dialect == Dialect::Sh && !matches!(options.as_str(), "" | "-n") {
        return None;
    }
    let mut text = operands.join(" ");
    if options.rfind('e') > options.rfind('E') {
        text = interpret_escapes(&text)?;
    } else if dialect != Dialect::Bash && interpret_escapes(&text).as_ref() != Some(&text) {
        return None;
    }
    if !options.contains('n') {
        text.push('\n');
    }
    Some(text)
}

/// Supports `%s`, `%b`, `%d` and `%%`, with no width or precision.
pub fn format_printf(arguments: &[String]) -> Option<String> {
    let (format, mut operands) = match arguments {
        [separator, format, operands @ ..] if separator == "--" => (format, operands),
        [format, operands @ ..] if !format.starts_with('-') => (format, operands),
        _ => return None,
    };
    // An unknown operand may be several words, which shifts the ones after it.
    let conversion_count = format.replace("%%", "").matches('%').count();
    if operands.len() > conversion_count && operands.iter().any(|word| is_unknown(word)) {
        return None;
    }
    let mut output = String::new();
    loop {
        let mut rest = format.as_str();
        while let Some((literal, conversion)) = rest.split_once('%') {
            output.push_str(&interpret_escapes(literal)?);
            let (letter, tail) = conversion.split_at_checked(1)?;
            rest = tail;
            if letter == "%" {
                output.push('%');
                continue;
            }
            let operand = operands.split_off_first().map_or("", String::as_str);
            match letter {
                "s" => output.push_str(operand),
                "b" => output.push_str(&interpret_escapes(operand)?),
                "d" if operand.parse::<i64>().ok()?.to_string() == operand => {
                    output.push_str(operand);
                }
                _ => return None,
            }
        }
        output.push_str(&interpret_escapes(rest)?);
        if output.len() > MAX_OUTPUT_BYTES {
            return None;
        }
        if operands.is_empty() || conversion_count == 0 {
            return Some(output);
        }
    }
}

/// Supports the escapes that every shell reads alike.
pub(super) fn interpret_escapes(text: &str) -> Option<String> {
    let mut output = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            output.push(character);
            continue;
        }
        output.push(match characters.next()? {
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            '\\' => '\\',
            _ => return None,
        });
    }
    Some(output)
}
