use std::{fs, path::PathBuf};

use proptest::{prelude::*, test_runner::RngSeed};
use tempfile::TempDir;

use crate::{variables::OWN_VARIABLES, *};

/// An invented user, with a working folder and a home of their own.
struct User {
    root: TempDir,
    sources: Sources,
    flags: Overrides,
}

impl User {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        let folder = |name| {
            fs::create_dir(root.path().join(name)).unwrap();
            Some(root.path().join(name))
        };
        let sources = Sources {
            folder: folder("work"),
            home_folder: folder("home"),
            config_folder: folder("config"),
            data_folder: folder("data"),
            ..Sources::default()
        };
        Self { root, sources, flags: Overrides::default() }
    }

    fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.root.path().join(path), content).unwrap();
        self
    }

    fn dotenv(self, content: impl AsRef<[u8]>) -> Self {
        self.file("work/.env", content)
    }

    fn toml(self, content: &str) -> Self {
        self.file("work/pk-agent.toml", content)
    }

    fn variable(self, name: &str, value: &str) -> Self {
        Self { sources: self.sources.with_variable(name, value), ..self }
    }

    fn load(&self) -> Result<Settings, ConfigError> {
        Settings::load_from(self.sources.clone(), &self.flags)
    }

    fn models(&self, role: Role) -> String {
        let models = self.load().unwrap().models_for(role);
        models.iter().map(ModelId::to_string).collect::<Vec<_>>().join(" ")
    }

    fn model(&self) -> Result<ModelSettings, ConfigError> {
        let settings = self.load()?;
        settings.model(&settings.models_for(Role::Extractor)[0])
    }

    fn key(&self) -> Option<String> {
        self.model().unwrap().connection.key.map(|key| key.expose_secret().to_owned())
    }

    fn store_file(&self) -> PathBuf {
        match self.load().unwrap().store().unwrap() {
            StoreLocation::Sqlite(path) => path,
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    fn is_told(&self, words: &[&str]) {
        let message = self.model().unwrap_err().to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
        assert!(!message.contains("s3cret"), "{message}");
    }
}

#[test]
fn each_source_beats_the_ones_before() {
    let user = User::new();
    assert_eq!(user.models(Role::Agent), "");
    let user =
        user.file("config/pk-agent.toml", "model = 'ollama:a'\n[profiles.p]\nmodel = 'ollama:c'");
    assert_eq!(user.models(Role::Agent), "ollama:a");
    let user = user.toml("model = 'ollama:b'");
    assert_eq!(user.models(Role::Agent), "ollama:b");
    let user = user.variable("PK_AGENT_PROFILE", "p");
    assert_eq!(user.models(Role::Agent), "ollama:c");
    let user = user.dotenv("LLM_MODEL=ollama:d");
    assert_eq!(user.models(Role::Agent), "ollama:d");
    let mut user = user.variable("LLM_MODEL", "Ollama:e:8b");
    assert_eq!(user.models(Role::Agent), "ollama:e:8b");
    user.flags.model = Some("none".into());
    assert_eq!(user.models(Role::Agent), "");
}

#[test]
fn a_role_has_its_own_model_until_a_stronger_source_chooses_for_all() {
    let mut user = User::new().toml(
        "model = 'openai:a'\nfallbacks = ['mistralai:b']\n\
         [roles.reporter]\nmodel = 'none'\n[roles.extractor]\ntemperature = 0.2",
    );
    assert_eq!(user.models(Role::Extractor), "openai:a mistralai:b");
    assert_eq!(user.models(Role::Reporter), "");
    assert_eq!(
        Role::ALL.map(|role| user.load().unwrap().temperature_for(role)),
        [Some(0.2), None, None, None]
    );
    user.flags.model = Some("ollama:local".into());
    assert_eq!(Role::ALL.map(|role| user.models(role)), ["ollama:local"; 4]);
}

#[test]
fn only_a_key_in_dotenv_chooses_a_model() {
    let user = User::new().variable("ANTHROPIC_API_KEY", "s3cret").dotenv("ANTHROPIC_API_KEY=");
    assert_eq!(user.models(Role::Extractor), "");
    assert!(user.load().unwrap().hint().unwrap().contains("LLM_MODEL=anthropic:claude-sonnet-4-6"));
    assert_eq!(user.variable("LLM_MODEL", "none").load().unwrap().hint(), None);

    let user = User::new().dotenv("ANTHROPIC_API_KEY=s3cret");
    assert_eq!(user.models(Role::Extractor), "anthropic:claude-sonnet-4-6");
    assert_eq!(user.load().unwrap().hint(), None);
    assert!(!format!("{:?}", user.model()).contains("s3cret"));
}

#[test]
fn files_load_as_windows_saves_them() {
    let dotenv = "\u{feff}# it's a note\r\nllm_model = openai:a \r\n\r\n\
        export OPENAI_API_KEY=\"k$1\" # mine\r\nPK_AGENT_STORE=C:\\new\\Users\\pk.db";
    let utf16: Vec<u8> = dotenv.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [dotenv.as_bytes(), &utf16] {
        let user = User::new().dotenv(bytes).toml("\u{feff}[budget]\r\nusd = 2\r\n");
        assert_eq!(user.models(Role::Agent), "openai:a");
        assert_eq!(user.key().unwrap(), "k$1");
        assert!(user.store_file().to_string_lossy().ends_with("C:\\new\\Users\\pk.db"));
        assert_eq!(user.load().unwrap().budget(), Budget { usd: 2.0, tokens: 2_000_000 });
    }
}

#[test]
fn a_line_is_read_as_any_shell_or_editor_spells_it() {
    for text in [
        "set LLM_MODEL=ollama:a",
        "$Env:LLM_MODEL = \"ollama:a\"",
        "LLM_MODEL=“ollama:a”",
        "LLM_MODEL=‘ollama:a’",
        "LLM_MODEL\u{a0}=\u{a0}ollama:a",
        "# a note\rLLM_MODEL=ollama:a\r",
        "LLM_RETRIES=1  # it's slow\nLLM_MODEL=ollama:a  # it's local",
    ] {
        assert_eq!(User::new().dotenv(text).models(Role::Agent), "ollama:a", "{text}");
    }
    assert_eq!(User::new().variable("LLM_MODEL", "\"ollama:a\"").models(Role::Agent), "ollama:a");
}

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
fn a_dotenv_may_be_written_for_cmd_or_shared_with_other_tools() {
    for text in [
        "set \"LLM_MODEL=ollama:a\"",
        "SET \"OTHER=C:\\My Files\\\"\r\nSET \"LLM_MODEL=ollama:a\"",
        "PEM=\"-----BEGIN KEY-----\nQUJD==\n-----END KEY-----\"\nLLM_MODEL=\"ollama:a\"",
        "export ACCOUNT='{\n  \"client_id\": \"a=b\"\n}' # JSON\nLLM_MODEL=ollama:a",
        "GREETING=\"say \\\"good day\\\" twice\"\nLLM_MODEL=ollama:a",
    ] {
        assert_eq!(User::new().dotenv(text).models(Role::Agent), "ollama:a", "{text}");
    }
    let stray = User::new().dotenv("OTHER=\"s3cret\nLLM_MODEL=\"ollama:a\"");
    stray.is_told(&["line 1 opens a quote that is never closed"]);
}

#[test]
fn a_virtual_environment_named_dotenv_is_ignored() {
    let user = User::new();
    fs::create_dir(user.root.path().join("work/.env")).unwrap();
    assert_eq!(user.models(Role::Agent), "");
}

#[test]
fn mistakes_are_named_and_secrets_are_not() {
    let toml = |text| User::new().toml(text);
    toml("modle = 'ollama:a'").is_told(&["pk-agent.toml", "modle", "`model`"]);
    toml("[roles.extracter]").is_told(&["extracter"]);
    toml("[profiles.unused.budget]\ndollars = 1").is_told(&["dollars", "usd"]);
    toml("[models.'olama:a']").is_told(&["olama", "ollama"]);
    toml("[models.'*']\nbase_urls = ['http://localhost']").is_told(&["needs a provider"]);
    toml("\nstore = \"postgres://me:s3cret@db").is_told(&["line 2"]);
    toml("profile = 'lab'\n[profiles.home]").is_told(&["lab", "home"]);
    toml("temperature = 0,5").is_told(&["line 1", "decimal point"]);
    toml("model = “ollama:a”").is_told(&["line 1", "straight quotes"]);
    toml(r#"store = "C:\Users\pk.db""#).is_told(&["line 1", "single quotes"]);
    toml(r#"store = "C:\new\threads.db""#).is_told(&["single quotes"]);
    User::new().file("work/.env.txt", "LLM_MODEL=none").is_told(&["rename it to .env"]);
    toml("temperature = nan").is_told(&["from 0 to 2"]);

    let dotenv = |text: &str| User::new().dotenv(text);
    dotenv("LLM_MODEL=gemini:a").is_told(&["LLM_MODEL in", "gemini", "google_genai", "none"]);
    dotenv("LLM_MODEL=openai").is_told(&["openai:MODEL"]);
    dotenv("LLM_MODEL=openai:a").is_told(&["set OPENAI_API_KEY"]);
    dotenv("LLM_MODEL=openai_compatible:a").is_told(&["OPENAI_COMPATIBLE_BASE_URL"]);
    dotenv("ANTROPIC_API_KEY=s3cret").is_told(&["did you mean ANTHROPIC_API_KEY"]);
    dotenv("PK_AGENT_DATABASE=x").is_told(&["no setting PK_AGENT_DATABASE"]);
    dotenv("A=1\nOPENAI_API_KEY=s3cret and more").is_told(&["line 2"]);
    dotenv("A=1\n\nOPENAI_API_KEY=\"s3cret\nB=2").is_told(&["line 3"]);
    dotenv("ANTHROPIC_API_KEY=s3cret…").is_told(&["ANTHROPIC_API_KEY holds"]);
    dotenv("PK_AGENT_BUDGET_USD=2,5").is_told(&["PK_AGENT_BUDGET_USD", "decimal point"]);
    dotenv("LLM_CONTEXT_TOKENS=-1").is_told(&["LLM_CONTEXT_TOKENS"]);
    dotenv(&"#".repeat(2 << 20)).is_told(&["1 MiB"]);
    dotenv("LLM_MODEL=ollama:a\nOLLAMA_HOST=http://me:s3cret@localhost")
        .is_told(&["OLLAMA_API_KEY"]);
    User::new().variable("LLM_MODLE", "none").is_told(&["did you mean LLM_MODEL"]);
}

#[test]
fn other_programs_variables_are_left_alone() {
    let user = User::new().dotenv("VLM_MODEL=a\nOPENAI_API_KEY_2=b\nGROQ_API_KEY=c");
    assert_eq!(user.variable("LLM_USER_PATH", "d").models(Role::Agent), "");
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
fn ollama_hosts_are_read_as_ollama_reads_them() {
    for (model, host, url, is_hosted) in [
        ("a", "", "http://127.0.0.1:11434/", false),
        ("a", "0.0.0.0", "http://127.0.0.1:11434/", false),
        ("a", ":1234", "http://127.0.0.1:1234/", false),
        ("a", "localhost:80", "http://localhost/", false),
        ("a", "[::1]", "http://[::1]:11434/", false),
        ("a", "https://gpu.invalid", "https://gpu.invalid/", true),
        ("a", "localhost.invalid", "http://localhost.invalid:11434/", true),
        ("a", "localhost, gpu.invalid", "http://localhost:11434/", true),
        ("a:120b-cloud", "", "http://127.0.0.1:11434/", true),
    ] {
        let user = User::new().variable("LLM_MODEL", &format!("ollama:{model}"));
        let found = user.variable("OLLAMA_HOST", host).model().unwrap().connection;
        assert_eq!((found.base_urls[0].as_str(), found.is_hosted), (url, is_hosted), "{host}");
    }
}

#[test]
fn an_ollama_cloud_model_is_hosted_through_any_api() {
    let user = User::new().dotenv(
        "LLM_MODEL=openai_compatible:a:cloud\nOPENAI_COMPATIBLE_BASE_URL=http://localhost/v1",
    );
    assert!(user.model().unwrap().connection.is_hosted);
}

#[test]
fn the_most_particular_model_table_wins() {
    let user = User::new().toml(
        "model = 'ollama:Qwen2.5:7b'\n[models.'*']\nretries = 1\ncontext_tokens = 1\n\
         [models.'ollama:*']\ncontext_tokens = 2\nmax_concurrent = 2\n\
         [models.'ollama:Qwen2.5:7b']\ncontext_tokens = 3\nprice = { input = 1, output = 2.5 }",
    );
    let model = user
        .variable("LLM_TIMEOUT_SECONDS", "1.5")
        .variable("LLM_MAX_OUTPUT_TOKENS", "4")
        .model()
        .unwrap();
    assert_eq!((model.retries, model.timeout.as_millis()), (1, 1500));
    let sizes = [model.max_concurrent, model.context_tokens, model.max_output_tokens];
    assert_eq!(sizes.map(|size| size.unwrap().get()), [2, 3, 4]);
    assert_eq!(model.price, Some(Price { input: 1.0, output: 2.5 }));
}

#[test]
fn paths_start_at_the_file_that_gives_them() {
    let user = User::new();
    let root = user.root.path().to_owned();
    assert_eq!(user.store_file(), root.join("data/threads.db"));
    let user = user.file("config/pk-agent.toml", "store = 'mine.db'\nprompts = '~/prompts'");
    assert_eq!(user.store_file(), root.join("config/mine.db"));
    assert_eq!(user.load().unwrap().prompts_folder(), Some(root.join("home/prompts")));

    let mut user = user.variable("PK_AGENT_STORE", "postgres://me:s3cret@localhost/pk");
    let store = format!("{:?}", user.load().unwrap().store().unwrap());
    assert!(store.starts_with("Postgres") && !store.contains("s3cret"), "{store}");
    let shown = user.load().unwrap().store().unwrap().to_string();
    assert_eq!(shown, "the Postgres database on localhost");
    user.flags.store = Some("mysql://localhost".into());
    assert!(user.load().unwrap().store().unwrap_err().to_string().contains("postgres://"));
}

#[test]
fn the_example_lists_every_variable_and_loads() {
    let example = include_str!("../../../.env.example");
    for (name, _) in OWN_VARIABLES {
        assert!(example.contains(name), "{name}");
    }
    assert_eq!(User::new().dotenv(example).models(Role::Agent), "");
    let switched_on = example.lines().filter(|line| line.contains('=')).map(|line| &line[2..]);
    let user = User::new().dotenv(switched_on.collect::<Vec<_>>().join("\n"));
    assert_eq!(user.models(Role::Agent), "ollama:qwen3:8b");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_quoted_value_comes_back_unchanged(value in "[ -&(-~µé]{0,30}") {
        prop_assert_eq!(&dotenv::parse(&format!("A='{value}'")).unwrap()["A"], &value);
    }

    #[test]
    fn a_malformed_dotenv_is_refused_by_line(text in "[A=a '\"#é\\\\$\r\n]{0,24}") {
        if let Err(message) = dotenv::parse(&text) {
            prop_assert!(message.starts_with("line "));
        }
    }
}

#[test]
fn tavily_is_used_only_when_it_was_chosen() {
    let is_tavily =
        |user: User| matches!(user.load().unwrap().search(), Ok(SearchService::Tavily(..)));
    let with_key = || User::new().variable("TAVILY_API_KEY", "tvly-1");
    assert!(!is_tavily(with_key()));
    assert!(is_tavily(with_key().variable("PK_AGENT_SEARCH", "tavily")));
    assert!(is_tavily(User::new().dotenv("TAVILY_API_KEY=tvly-1")));
    assert!(!is_tavily(User::new().dotenv("TAVILY_API_KEY=tvly-1").toml("search = 'europe_pmc'")));

    let keyless = User::new().toml("search = 'tavily'").load().unwrap().search().unwrap_err();
    assert!(keyless.to_string().contains("set TAVILY_API_KEY"), "{keyless}");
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
fn fitting_has_defaults_and_paths_that_start_at_their_file() {
    assert_eq!(User::new().load().unwrap().fitting(), Fitting::default());
    let user = User::new().variable("PK_AGENT_RSCRIPT", "~/R/Rscript").file(
        "config/pk-agent.toml",
        "[fitting]\nmax_minutes = 5\n[fitting.nonmem]\ncommand = ['nmfe75']\nfolders = ['nm']",
    );
    let (fitting, root) = (user.load().unwrap().fitting(), user.root.path());
    assert_eq!((fitting.max_minutes, fitting.rscript), (5.0, Some(root.join("home/R/Rscript"))));
    assert_eq!(fitting.nonmem.unwrap().folders, [root.join("config/nm")]);
    User::new().toml("[fitting.nonmem]\ncommand = []").is_told(&["command is empty"]);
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
