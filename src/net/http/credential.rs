//! Encodes secrets for sending. No other module reads the text of a [`Secret`].

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};

use crate::model::proxy::{Proxy, ProxyProtocol};
use crate::util::redact::register_secret;
use crate::util::secret::{Credential, Secret};

pub fn attach_credential(request: &mut reqwest::Request, credential: &Credential) {
    let authorization = match credential {
        Credential::Basic(user, password) => encode_basic_auth(user, password),
        Credential::Bearer(prefix, token) => {
            format!("Bearer {prefix}{}", token.expose_for_request())
        }
        Credential::Path(path) => return request.url_mut().set_path(path.expose_for_request()),
        Credential::RefreshToken(token) => return attach_oauth_form(request, token),
    };
    if let Some(value) = build_sensitive_header(&authorization) {
        request.headers_mut().insert(AUTHORIZATION, value);
    }
}

fn attach_oauth_form(request: &mut reqwest::Request, refresh_token: &Secret) {
    let form = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(request.url().query_pairs())
        .extend_pairs([
            ("grant_type", "refresh_token"),
            ("client_id", "prejoin"),
            ("refresh_token", refresh_token.expose_for_request()),
        ])
        .finish();
    *request.method_mut() = Method::POST;
    *request.body_mut() = Some(form.into());
    request.headers_mut().insert(
        CONTENT_TYPE,
        HeaderValue::from_static("application/x-www-form-urlencoded"),
    );
}

pub fn attach_proxy_credentials(config: reqwest::Proxy, proxy: &Proxy) -> reqwest::Proxy {
    let Some((user, password)) = &proxy.credentials else {
        return config;
    };
    if let ProxyProtocol::Socks { .. } = proxy.protocol {
        // reqwest percent-decodes both values.
        let encode = |text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
        return config.basic_auth(&encode(user), &encode(password.expose_for_request()));
    }
    match build_sensitive_header(&encode_basic_auth(user, password)) {
        Some(value) => config.custom_http_auth(value),
        None => config,
    }
}

/// The password field of SOCKS5 authentication.
pub fn get_socks_password(password: &Secret) -> &[u8] {
    password.expose_for_request().as_bytes()
}

fn encode_basic_auth(user: &str, password: &Secret) -> String {
    let encoded = BASE64_STANDARD.encode(format!("{user}:{}", password.expose_for_request()));
    register_secret(&encoded);
    format!("Basic {encoded}")
}

fn build_sensitive_header(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}
