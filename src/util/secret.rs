//! Tokens and passwords, in a type that cannot be printed.

use std::fmt;

use super::redact::{REDACTED, register_secret};

#[derive(Clone, PartialEq)]
pub struct Secret(String);

impl Secret {
    /// Also registers `text` for redaction from all output.
    pub fn new(text: &str) -> Self {
        register_secret(text);
        Self(text.to_owned())
    }

    pub fn has_surrounding_whitespace(&self) -> bool {
        self.0.trim() != self.0
    }

    /// The only accessor. Call it only from `net::http::credential`.
    pub(crate) fn expose_for_request(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(REDACTED)
    }
}

/// A secret and its position in a request.
#[derive(Clone, Debug, PartialEq)]
pub enum Credential {
    Basic(String, Secret),
    /// A bearer token after a fixed prefix.
    Bearer(&'static str, Secret),
    /// The whole path of a URL from the user's own command.
    Path(Secret),
    /// Exchanged for an access token by an OAuth form, which also takes the URL's query.
    RefreshToken(Secret),
}

impl Credential {
    pub fn has_surrounding_whitespace(&self) -> bool {
        match self {
            Self::Basic(user, password) => {
                user.trim() != user || password.has_surrounding_whitespace()
            }
            Self::Bearer(_, secret) | Self::Path(secret) | Self::RefreshToken(secret) => {
                secret.has_surrounding_whitespace()
            }
        }
    }
}
