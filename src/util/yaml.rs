//! YAML as go-yaml reads it: repeated keys allowed, scalars kept as written, only the first document.

use std::cell::Cell;
use std::fmt;

use serde::de::{
    self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::brackets;

/// The size that aliases may expand a file to, counting a node as [`NODE_BYTES`] plus its text.
const MAX_EXPANDED_BYTES: usize = 16 << 20;
const NODE_BYTES: usize = 32;
/// libyaml takes quadratic time over open brackets.
const MAX_NESTING: usize = 100;
const MAX_BRACKETS: usize = 5000;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Null,
    Scalar(Scalar),
    List(Vec<Node>),
    /// In file order, with `<<` merges spliced in first.
    Map(Vec<(Scalar, Node)>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scalar {
    pub text: String,
    /// Written without quotes, so YAML 1.1 may give it a type.
    pub is_plain: bool,
    /// Counted from 1; 0 when the scalar has escapes or spans lines.
    pub line: usize,
}

impl Scalar {
    pub fn as_bool(&self) -> Option<bool> {
        let is_one_of =
            |words: &str| self.is_plain && words.split(' ').any(|word| word == self.text);
        if is_one_of("y Y yes Yes YES true True TRUE on On ON") {
            return Some(true);
        }
        is_one_of("n N no No NO false False FALSE off Off OFF").then_some(false)
    }

    /// The text after Go has read it as YAML 1.1 and printed it again.
    pub fn to_go_string(&self) -> String {
        if let Some(value) = self.as_bool() {
            return value.to_string();
        }
        let digits = self.text.replace('_', "");
        let integer = match digits.as_bytes() {
            _ if !self.is_plain || self.text.starts_with('_') => None,
            [b'0', b'x', ..] => u64::from_str_radix(&digits[2..], 16).ok(),
            [b'0', _, ..] => u64::from_str_radix(&digits[1..], 8)
                .or_else(|_| digits.parse())
                .ok(),
            _ => digits.parse().ok(),
        };
        integer.map_or_else(|| self.text.clone(), |number| number.to_string())
    }
}

impl Node {
    /// The last value under `key`.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.pairs()
            .iter()
            .rev()
            .find(|(name, _)| name.text == key)
            .map(|(_, value)| value)
    }

    pub fn pairs(&self) -> &[(Scalar, Node)] {
        if let Self::Map(pairs) = self {
            pairs
        } else {
            &[]
        }
    }

    pub fn items(&self) -> &[Node] {
        if let Self::List(items) = self {
            items
        } else {
            &[]
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Scalar(scalar) = self {
            Some(&scalar.text)
        } else {
            None
        }
    }
}

/// No message quotes the file, which may hold secrets.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum YamlError {
    #[error("brackets are nested more than {MAX_NESTING} deep")]
    TooDeep,
    #[error("it has more than {MAX_BRACKETS} brackets")]
    TooManyBrackets,
    #[error("aliases expand to more than 16 MB")]
    TooLarge,
    /// The message names the line and column.
    #[error("{0}")]
    Syntax(String),
}

pub fn parse(text: &str) -> Result<Node, YamlError> {
    if brackets::measure_depth(text.chars().filter(|character| "[]{}".contains(*character)))
        > MAX_NESTING
    {
        return Err(YamlError::TooDeep);
    }
    if brackets::count_unclosed(text) > MAX_BRACKETS {
        return Err(YamlError::TooManyBrackets);
    }
    // serde gives a number's own spelling only when asked for a string, so the first pass finds the scalars.
    let shape = read_document(text, None)?;
    read_document(text, Some(&shape)).map(apply_merges)
}

fn read_document(text: &str, shape: Option<&Node>) -> Result<Node, YamlError> {
    let Some(document) = serde_yaml::Deserializer::from_str(text).next() else {
        return Ok(Node::Null);
    };
    let source = Source {
        text,
        line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        expanded_bytes: Cell::new(0),
    };
    let reader = Reader {
        source: &source,
        shape,
    };
    reader.deserialize(document).map_err(|error| {
        if source.is_too_large() {
            YamlError::TooLarge
        } else {
            YamlError::Syntax(describe_error(&error) + &describe_invisible_error(text))
        }
    })
}

/// Names a character that an editor hides or a web page adds, in a file that does not parse. The result is empty, or
/// starts with `; `.
pub fn describe_invisible_error(text: &str) -> String {
    for (line, number) in text.lines().zip(1..) {
        let line = line.trim_start_matches(' ');
        let defect = if line.starts_with('\t') {
            "is indented with a tab"
        } else if line.starts_with("```") {
            "is a Markdown fence"
        } else if line.contains('\u{a0}') {
            "has a non-breaking space"
        } else {
            continue;
        };
        return format!("; line {number} {defect}");
    }
    String::new()
}

fn describe_error(error: &serde_yaml::Error) -> String {
    let message = error.to_string();
    // libyaml's messages are constant. serde's quote keys and values, each with a colon.
    if !message.contains(": ") {
        return message;
    }
    let position = error.location().map_or_default(|location| {
        format!(" at line {} column {}", location.line(), location.column())
    });
    format!("a value does not match its tag{position}")
}

fn apply_merges(node: Node) -> Node {
    match node {
        Node::List(items) => Node::List(items.into_iter().map(apply_merges).collect()),
        Node::Map(pairs) => {
            let (merges, own): (Vec<_>, Vec<_>) = pairs
                .into_iter()
                .map(|(key, value)| (key, apply_merges(value)))
                .partition(|(key, _)| key.text == "<<");
            let sources = merges
                .iter()
                .flat_map(|(_, value)| value.items().iter().rev().chain([value]));
            Node::Map(sources.flat_map(Node::pairs).cloned().chain(own).collect())
        }
        other => other,
    }
}

struct Source<'a> {
    text: &'a str,
    line_ends: Vec<usize>,
    expanded_bytes: Cell<usize>,
}

impl Source<'_> {
    fn is_too_large(&self) -> bool {
        self.expanded_bytes.get() > MAX_EXPANDED_BYTES
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    source: &'a Source<'a>,
    shape: Option<&'a Node>,
}

impl<'a> Reader<'a> {
    fn with_shape(self, shape: Option<&'a Node>) -> Self {
        Self { shape, ..self }
    }

    fn count_bytes<E: de::Error>(self, byte_count: usize) -> Result<(), E> {
        self.source
            .expanded_bytes
            .update(|total| total + byte_count);
        if self.source.is_too_large() {
            return Err(E::custom(YamlError::TooLarge));
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        self.count_bytes(NODE_BYTES)?;
        match self.shape {
            Some(Node::Scalar(_)) => deserializer.deserialize_str(self),
            _ => deserializer.deserialize_any(self),
        }
    }
}

macro_rules! typed_scalars {
    ($($visit:ident: $type:ty),*) => {
        $(fn $visit<E: de::Error>(self, value: $type) -> Result<Node, E> {
            self.visit_str(&value.to_string())
        })*
    };
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("YAML")
    }

    typed_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        self.count_bytes(text.len())?;
        // A scalar without escapes is borrowed from the source, so its address gives its position.
        let offset = text
            .as_ptr()
            .addr()
            .checked_sub(self.source.text.as_ptr().addr());
        let before = offset.and_then(|offset| self.source.text.get(..offset));
        Ok(Node::Scalar(Scalar {
            text: text.to_owned(),
            is_plain: before.is_some_and(|before| !before.ends_with(['"', '\''])),
            line: before.map_or(0, |before| {
                self.source
                    .line_ends
                    .partition_point(|&end| end < before.len())
                    + 1
            }),
        }))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(
            self.with_shape(self.shape.and_then(|shape| shape.items().get(items.len()))),
        )? {
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let mut pairs = Vec::new();
        while let Some(key) = access.next_key_seed(self.with_shape(None))? {
            let shape = self
                .shape
                .and_then(|shape| shape.pairs().get(pairs.len()))
                .map(|(_, value)| value);
            let key = if let Node::Scalar(key) = key {
                key
            } else {
                Scalar::default()
            };
            pairs.push((key, access.next_value_seed(self.with_shape(shape))?));
        }
        Ok(Node::Map(pairs))
    }

    /// go-yaml ignores tags that it does not know.
    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Node, A::Error> {
        access
            .variant::<de::IgnoredAny>()?
            .1
            .newtype_variant_seed(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_scalar(yaml: &str) -> Scalar {
        match parse(yaml).unwrap().get("a") {
            Some(Node::Scalar(scalar)) => scalar.clone(),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn scalars_keep_their_spelling_and_convert_as_in_go() {
        for (yaml, written, converted) in [
            ("a: 0123", "0123", "83"),
            ("a: '0123'", "0123", "0123"),
            ("a: yes", "yes", "true"),
            ("a: \"yes\"", "yes", "yes"),
            ("a: 0x1F", "0x1F", "31"),
            ("a: 1\r\na: two\r\n", "two", "two"),
            ("b: &b {a: merged}\n<<: *b", "merged", "merged"),
            ("a: first\n---\na: second", "first", "first"),
        ] {
            assert_eq!(
                (
                    parse_scalar(yaml).text.as_str(),
                    parse_scalar(yaml).to_go_string().as_str()
                ),
                (written, converted),
                "{yaml}"
            );
        }
        assert_eq!(parse_scalar("# note\n\na: b").line, 3);
    }

    #[test]
    fn errors_quote_neither_keys_nor_values() {
        for yaml in [
            "a: !!int Secret1",
            "Secret1: !!bool x",
            "a: *Secret1",
            "a: b: Secret1",
            "a: 'Secret1",
        ] {
            assert!(
                !parse(yaml).unwrap_err().to_string().contains("Secret1"),
                "{yaml}"
            );
        }
    }

    #[test]
    fn oversized_documents_are_rejected() {
        let flat = format!("a: &a [{}]\nb: [{}]", "x,".repeat(2000), "*a,".repeat(2000));
        assert_eq!(parse(&flat), Err(YamlError::TooLarge));
        assert_eq!(parse(&"[".repeat(500_000)), Err(YamlError::TooDeep));
        assert_eq!(
            parse(&"[']',".repeat(100_000)),
            Err(YamlError::TooManyBrackets)
        );
        assert_eq!(
            parse(&"- {a: b}\n".repeat(10_000)).unwrap().items().len(),
            10_000
        );
    }
}
