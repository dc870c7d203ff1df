//! The project's HTTP client, for models and for the services that tools call.

use std::{error::Error, time::Duration};

use reqwest::{Client, Url, redirect};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Builds the client for one server. It follows no redirect.
pub fn client(base_url: &Url, may_use_proxy: bool) -> reqwest::Result<Client> {
    // This fails only if a provider is already installed, which serves as well.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("pk-agent/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        // A redirect would carry the key and the paper to a server that the user never named.
        .redirect(redirect::Policy::none());
    if !may_use_proxy {
        builder = builder.no_proxy();
        if base_url.scheme() == "http" {
            // Loading the system's certificates takes longer than a short local call.
            builder = builder.tls_certs_only([]);
        }
    }
    builder.build()
}

/// The innermost error, such as "connection refused". The outer ones only repeat the URL.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
