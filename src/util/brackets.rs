//! Measures how deeply a text may nest, before it is given to a parser that recurses or backtracks.

use itertools::Itertools;

const OPENING: [char; 3] = ['(', '[', '{'];
const CLOSING: [char; 3] = [')', ']', '}'];
/// The characters that can turn a closing bracket into plain text, in shell or in YAML.
const QUOTING: [char; 7] = ['\'', '"', '`', '\\', '#', '<', '\n'];

/// The greatest depth, provided that none of `brackets` is quoted.
pub fn measure_depth(brackets: impl Iterator<Item = char>) -> usize {
    let (mut depth, mut max_depth) = (0_usize, 0);
    for bracket in brackets {
        if OPENING.contains(&bracket) {
            depth += 1;
        } else if CLOSING.contains(&bracket) {
            depth = depth.saturating_sub(1);
        }
        max_depth = max_depth.max(depth);
    }
    max_depth
}

/// As [`measure_depth`], for only the brackets of shell expansions such as `$(...)`, and those inside them.
pub fn measure_expansion_depth(text: &str) -> usize {
    let (mut depth, mut max_depth) = (0_usize, 0);
    for (previous, character) in text.chars().tuple_windows() {
        if OPENING.contains(&character) && (depth > 0 || previous == '$') {
            depth += 1;
        } else if CLOSING.contains(&character) {
            depth = depth.saturating_sub(1);
        }
        max_depth = max_depth.max(depth);
    }
    max_depth
}

/// Counts the opening brackets that are not closed at once. No quoting can make the depth much greater.
pub fn count_unclosed(text: &str) -> usize {
    find_unclosed(text).count()
}

/// As [`count_unclosed`], for only the brackets that follow a `$`.
pub fn count_unclosed_expansions(text: &str) -> usize {
    find_unclosed(text)
        .filter(|index| text[..*index].ends_with('$'))
        .count()
}

/// Yields byte offsets.
fn find_unclosed(text: &str) -> impl Iterator<Item = usize> {
    let is_significant = |character: char| {
        OPENING.contains(&character) || CLOSING.contains(&character) || QUOTING.contains(&character)
    };
    text.match_indices(OPENING)
        .filter(move |(index, opening)| {
            let next = text[index + 1..].matches(is_significant).next();
            !matches!(
                (*opening, next),
                ("(", Some(")")) | ("[", Some("]")) | ("{", Some("}"))
            )
        })
        .map(|(index, _)| index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_closing_bracket_closes_nothing() {
        assert_eq!(count_unclosed("(a) [b] (')' {"), 2);
        assert_eq!(count_unclosed_expansions("${a} (( $(')'"), 1);
    }

    #[test]
    fn brackets_outside_expansions_add_no_depth() {
        assert_eq!(measure_depth(":( :( $(a (b))".chars()), 4);
        assert_eq!(measure_expansion_depth(":( :( $(a (b))"), 2);
    }
}
