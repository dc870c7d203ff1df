//! Reading settings from their sources.

mod trust;
mod user;

use std::fs;

use proptest::{prelude::*, test_runner::RngSeed};

use self::user::User;
use crate::{variables::OWN_VARIABLES, *};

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
    let example = include_str!("../../../../.env.example");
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
