//! Setting the desk up, and opening it.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use pk_runtime::SharedStore;
use pk_runtime::store::reviewers::{self, CredentialFilter, CredentialKind};
use pk_terminal::output;
use tokio::net::{TcpListener, TcpSocket};
use url::Url;

use crate::api::uploads::Uploads;
use crate::app::App;
use crate::guard::{self, Site};
use crate::{DEFAULT_UPLOADS_MB, Offer, api, follow, pages, upkeep};

/// Each open stream is an open file, and many systems start a program with 256 or 1,024.
const OPEN_FILES: u64 = 10_240;

/// A desk that is not open yet.
pub struct Desk {
    store: SharedStore,
    offers: Vec<Offer>,
    address: IpAddr,
    public_url: Option<Url>,
    uploads_mb: u32,
}

/// A desk that has its port, and answers once it is [run](Self::run).
pub struct Listening {
    listener: TcpListener,
    app: Arc<App>,
}

impl Desk {
    /// A desk on loopback, with no workflow yet.
    pub fn new(store: SharedStore) -> Self {
        Self {
            store,
            offers: Vec::new(),
            address: Ipv4Addr::LOCALHOST.into(),
            public_url: None,
            uploads_mb: DEFAULT_UPLOADS_MB,
        }
    }

    /// Adds a workflow.
    pub fn offer(mut self, offer: Offer) -> Self {
        self.offers.push(offer);
        self
    }

    /// Sets how many megabytes each reviewer may upload in a day.
    pub fn uploads_mb(self, uploads_mb: u32) -> Self {
        Self { uploads_mb, ..self }
    }

    /// Lets a proxy pass on requests for `public_url` to `address`. The proxy provides HTTPS.
    pub fn behind_proxy(mut self, public_url: &str, address: IpAddr) -> Result<Self> {
        let url = Url::parse(public_url).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https") && url.path() == "/");
        let url = url.context("the public URL must look like https://desk.example.org")?;
        let is_local = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        ensure!(
            url.scheme() == "https" || is_local,
            "the public URL must start with https://, or tokens would cross the network in clear"
        );
        (self.public_url, self.address) = (Some(url), address);
        Ok(self)
    }

    /// Takes a port. With 0, the system picks one.
    pub async fn listen(self, port: u16) -> Result<Listening> {
        let address = SocketAddr::new(self.address, port);
        let listener = bind(address)
            .with_context(|| format!("cannot listen on {address}: try another port"))?;
        let site = Site::new(listener.local_addr()?, self.public_url);
        let app = App::new(self.store, self.offers, site, Uploads::new(self.uploads_mb));
        Ok(Listening { listener, app: Arc::new(app) })
    }

    /// Listens, says where, and runs. If nobody can log in yet, `owner` gets a one-time link.
    pub async fn serve(self, port: u16, owner: &str) -> Result<()> {
        let listening = self.listen(port).await?;
        listening.announce(owner, "pk-agent --store FILE reviewers").await?;
        listening.run().await
    }
}

fn bind(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // So that a restart gets its port back at once. On Windows it would let others share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    // After a restart, every stream comes back at the same moment.
    socket.listen(2048)
}

impl Listening {
    /// Where browsers find it, with no final slash.
    pub fn url(&self) -> &str {
        self.app.site.url()
    }

    /// A one-time login link for `owner`, unless somebody already has a token or a session.
    pub async fn first_link(&self, owner: &str) -> Result<Option<String>> {
        let store = &*self.app.store;
        let credentials = store.credentials(CredentialFilter::All).await?;
        if credentials.iter().any(|known| known.kind != CredentialKind::Link && known.is_live()) {
            return Ok(None);
        }
        // Links from earlier starts may linger in logs.
        reviewers::revoke(store, owner).await?;
        let secret = reviewers::issue(store, owner, CredentialKind::Link).await?;
        Ok(Some(crate::login_link(self.url(), &secret)))
    }

    /// Prints where the desk is, and either the [first link](Self::first_link) or how to get
    /// another with `reviewers`, which is that command for this store.
    pub async fn announce(&self, owner: &str, reviewers: &str) -> Result<()> {
        let url = self.url();
        output::text(format!("The review desk is at {url}"))?;
        match self.first_link(owner).await? {
            Some(link) => output::text(format!("Log in as {owner} with this link, once: {link}"))?,
            None => {
                output::note(format!("For a login link, run: {reviewers} link NAME --url {url}"))
            }
        }
        Ok(())
    }

    /// Answers requests, and takes up the threads that an earlier desk left unfinished.
    pub async fn run(self) -> Result<()> {
        let Self { listener, app } = self;
        if let Err(error) = rlimit::increase_nofile_limit(OPEN_FILES) {
            tracing::warn!("cannot allow more open streams: {error}");
        }
        let private = Router::new()
            .merge(api::routes())
            .merge(pages::routes())
            .layer(middleware::from_fn_with_state(app.clone(), guard::require_login));
        let router = private
            .merge(api::public_routes())
            .merge(pages::public_routes())
            .layer(middleware::from_fn_with_state(app.clone(), guard::protect))
            .with_state(app.clone());
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        tokio::select! {
            served = axum::serve(listener, router) => Ok(served?),
            never = upkeep::take_up_interrupted(&app) => match never {},
            never = upkeep::purge_credentials(&app) => match never {},
            never = follow::watch_store(&app) => match never {},
        }
    }
}
