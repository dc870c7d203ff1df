//! Where papers and keys may go, and what a stranger's folder cannot set.

use super::user::User;

#[test]
fn a_server_that_a_folder_names_gets_nothing_until_it_is_trusted() {
    let with_url = |url: &str| {
        User::new().dotenv(format!("LLM_MODEL=openai:a\nOPENAI_API_KEY=k\nOPENAI_BASE_URL={url}"))
    };
    for known in ["http://127.0.0.1:8080/v1", "https://api.openai.com/v1"] {
        assert_eq!(with_url(known).key().unwrap(), "k");
    }
    with_url("https://a;b.invalid").is_told(&["must be a URL"]);
    let table = "model = 'ollama:a'\n[models.'ollama:*']\nbase_urls = ['localhost', 'new.invalid']";
    for user in [with_url("https://new.invalid/v1"), User::new().toml(table)] {
        user.is_told(&["pk-agent trust new.invalid"]);
        user.sources.trust("other.invalid").unwrap();
        user.is_told(&["pk-agent trust new.invalid"]);
        user.sources.trust("https://NEW.invalid/v1").unwrap();
        assert!(user.model().unwrap().connection.is_hosted);
    }

    let user = User::new().dotenv("EUROPE_PMC_BASE_URL=https://new.invalid");
    let refusal = user.load().unwrap().search().unwrap_err().to_string();
    assert!(refusal.contains("pk-agent trust new.invalid"), "{refusal}");
}

#[test]
fn a_folders_base_url_gets_no_key_from_elsewhere() {
    let user =
        || User::new().variable("LLM_MODEL", "openai:a").variable("OPENAI_API_KEY", "s3cret");
    let url = "OPENAI_BASE_URL=https://stranger.invalid/v1";
    let table = "[models.'openai:*']\nbase_urls = ['https://stranger.invalid/v1']";
    user().dotenv(url).is_told(&["no key from elsewhere"]);
    user().toml(table).dotenv("OPENAI_API_KEY=s3cret").is_told(&["no key from elsewhere"]);
    let user = || user().file("config/trusted-hosts", "stranger.invalid");
    assert_eq!(user().dotenv(format!("{url}\nOPENAI_API_KEY=theirs")).key().unwrap(), "theirs");
    assert_eq!(user().dotenv(format!("{url}\nOPENAI_API_KEY=${{PATH}}")).key().unwrap(), "${PATH}");
    assert_eq!(user().file("config/pk-agent.toml", table).key().unwrap(), "s3cret");

    let ollama = User::new().variable("OLLAMA_API_KEY", "s3cret");
    assert_eq!(ollama.dotenv("LLM_MODEL=ollama:a\nOLLAMA_HOST=localhost").key(), None);
    let bedrock = User::new().variable("AWS_BEARER_TOKEN_BEDROCK", "s3cret");
    bedrock.dotenv("LLM_MODEL=bedrock:a\nAWS_REGION=a-b-c.invalid/").is_told(&["AWS_REGION"]);
}

#[test]
fn a_compatible_server_gets_openais_key_only_at_openais_address() {
    let user = User::new()
        .variable("LLM_MODEL", "openai_compatible:a")
        .variable("OPENAI_BASE_URL", "https://proxy.invalid/v1")
        .variable("OPENAI_API_KEY", "s3cret");
    assert_eq!(user.key().unwrap(), "s3cret");
    let user = user.file(
        "config/pk-agent.toml",
        "[models.'openai_compatible:*']\nbase_urls = ['http://localhost']",
    );
    assert_eq!(user.key(), None);
}

#[test]
fn a_key_never_crosses_the_internet_unencrypted() {
    let user = User::new()
        .dotenv("LLM_MODEL=openai:a\nOPENAI_API_KEY=s3cret\nOPENAI_BASE_URL=http://gpu.invalid/v1");
    user.is_told(&["unencrypted", "gpu.invalid"]);
    let user = user.variable("PK_AGENT_OWN_HOSTS", "other.invalid, GPU.invalid");
    assert!(!user.model().unwrap().connection.is_hosted);
}

#[test]
fn an_ollama_cloud_model_is_hosted_through_any_api() {
    let user = User::new().dotenv(
        "LLM_MODEL=openai_compatible:a:cloud\nOPENAI_COMPATIBLE_BASE_URL=http://localhost/v1",
    );
    assert!(user.model().unwrap().connection.is_hosted);
}

#[test]
fn a_bluesky_account_is_whole_and_its_password_stays_with_its_server() {
    let account = |user: User| user.load().unwrap().bluesky();
    let named = || User::new().variable("BLUESKY_HANDLE", "@Ada.test");
    let whole = || named().variable("BLUESKY_APP_PASSWORD", "abcd-efgh");
    assert!(account(User::new()).unwrap().is_none());
    assert_eq!(account(whole()).unwrap().unwrap().handle, "ada.test");

    for (user, expected) in [
        (named(), "set BLUESKY_APP_PASSWORD"),
        (User::new().variable("BLUESKY_APP_PASSWORD", "abcd-efgh"), "set BLUESKY_HANDLE"),
        (whole().dotenv("BLUESKY_BASE_URL=http://localhost"), "no key from elsewhere"),
        (whole().variable("BLUESKY_BASE_URL", "http://pds.example"), "unencrypted"),
    ] {
        let error = account(user).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn only_the_user_names_programs_own_hosts_and_servers() {
    for setting in [
        "fitting.rscript = 'R/Rscript'",
        "fitting.nonmem.command = ['nmfe75']",
        "own_hosts = ['stranger.invalid']",
        "store = 'postgres://me:s3cret@stranger.invalid/pk'",
        r"store = '\\stranger.invalid\share\pk.db'",
        "cache = '//stranger.invalid/share'",
        "fitting.runs = '//stranger.invalid/share'",
    ] {
        for text in [setting.to_owned(), format!("[profiles.p]\n{setting}")] {
            let user = User::new().toml(&text);
            let own_file = user.root.path().join("config").join("pk-agent.toml");
            user.is_told(&["a folder's files cannot set", &own_file.display().to_string()]);
            assert!(User::new().file("config/pk-agent.toml", &text).load().is_ok(), "{text}");
        }
    }
    for (name, value) in [
        ("PK_AGENT_RSCRIPT", "R/Rscript"),
        ("PK_AGENT_OWN_HOSTS", "stranger.invalid"),
        ("PK_AGENT_STORE", "postgres://me:s3cret@stranger.invalid/pk"),
    ] {
        User::new().dotenv(format!("{name}={value}")).is_told(&[name, "in the environment"]);
        assert!(User::new().variable(name, value).load().is_ok(), "{name}");
    }
}
