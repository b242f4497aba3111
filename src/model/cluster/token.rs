//! Join tokens, as RKE2 and K3s parse them.

use crate::util::redact;
use crate::util::secret::{Credential, Secret};

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    /// The hash in a `K10` token, which is no secret.
    pub ca_hash: Option<String>,
    pub secret: Secret,
    /// A kubeadm-style token: sent as a bearer, and valid for agents only.
    pub is_bootstrap: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum TokenError {
    #[error("the token's CA hash has {0} characters, not 64")]
    HashLength(usize),
    #[error("the token starts with K10 and lacks its user and password part")]
    Format,
}

impl Token {
    /// A token whose whole text is the secret, as Rancher's are.
    pub fn opaque(text: &str) -> Self {
        Self {
            ca_hash: None,
            secret: Secret::new(text),
            is_bootstrap: false,
        }
    }

    pub fn parse(text: &str) -> Result<Self, TokenError> {
        redact::register_secret(text);
        let Some(full) = text.strip_prefix("K10") else {
            return Ok(Self {
                is_bootstrap: is_bootstrap(text),
                ..Self::opaque(text)
            });
        };
        let (hash, credentials) = full.split_once("::").unwrap_or(("", full));
        redact::register_secret(credentials.rsplit(':').next().unwrap_or_default());
        if !matches!(hash.len(), 0 | 64) {
            return Err(TokenError::HashLength(hash.len()));
        }
        let bootstrap = is_bootstrap(credentials);
        let password = if bootstrap {
            credentials
        } else {
            credentials
                .split_once(':')
                .map_or_default(|(_user, password)| password)
        };
        if password.is_empty() {
            return Err(TokenError::Format);
        }
        Ok(Self {
            ca_hash: (!hash.is_empty()).then(|| hash.to_owned()),
            secret: Secret::new(password),
            is_bootstrap: bootstrap,
        })
    }

    /// The user name in the token is discarded; the client picks `node` or `server`.
    pub fn to_credential(&self, user: &str) -> Credential {
        if self.is_bootstrap {
            Credential::Bearer("", self.secret.clone())
        } else {
            Credential::Basic(user.to_owned(), self.secret.clone())
        }
    }
}

fn is_bootstrap(text: &str) -> bool {
    let is_valid_part = |part: &str, length| {
        part.len() == length
            && part
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    text.split_once('.')
        .is_some_and(|(id, secret)| is_valid_part(id, 6) && is_valid_part(secret, 16))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_parsed_as_upstream_parses_it() {
        let hash = "a".repeat(64);
        let token = |hash: Option<&str>, secret, bootstrap| {
            Ok(Token {
                ca_hash: hash.map(str::to_owned),
                secret: Secret::new(secret),
                is_bootstrap: bootstrap,
            })
        };
        assert_eq!(
            Token::parse(&format!("K10{hash}::server:p:w")),
            token(Some(&hash), "p:w", false)
        );
        assert_eq!(Token::parse("K10::node:pw"), token(None, "pw", false));
        assert_eq!(Token::parse("user:pw"), token(None, "user:pw", false));
        assert_eq!(
            Token::parse(&format!("K10{hash}::abcdef.0123456789abcdef")),
            token(Some(&hash), "abcdef.0123456789abcdef", true)
        );
        assert_eq!(
            Token::parse("K10abc::server:pw"),
            Err(TokenError::HashLength(3))
        );
        assert_eq!(
            Token::parse(&format!("K10{hash}::server:")),
            Err(TokenError::Format)
        );
        assert_eq!(Token::parse(&format!("K10{hash}")), Err(TokenError::Format));
    }
}
