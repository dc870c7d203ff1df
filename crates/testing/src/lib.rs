//! Runs a program of this workspace as a new user would: in an empty folder, with an empty store,
//! and with none of the developer's settings or keys.

mod readme;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

pub use readme::Readme;
use regex_lite::Regex;
use serde_json::Value;
use tempfile::TempDir;

/// Runs the Rust example of this page as a test.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/langgraph.md")]
struct LangGraphPage;

/// A program and its folder. Each run is a new process.
pub struct Program {
    path: PathBuf,
    folder: TempDir,
    variables: BTreeMap<String, String>,
}

/// What a run printed.
#[derive(Debug)]
pub struct Printed {
    /// Its results.
    pub stdout: String,
    /// Everything else.
    pub stderr: String,
}

impl Program {
    /// Takes a path such as `env!("CARGO_BIN_EXE_pk-agent")`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let variables = [("PK_AGENT_STORE", "threads.db"), ("LLM_MODEL", "none")];
        let folder = TempDir::new().expect("a temporary folder");
        Self { path: path.into(), folder, variables: BTreeMap::new() }.with(variables)
    }

    /// Sets environment variables for every later run.
    pub fn with(
        mut self,
        variables: impl IntoIterator<Item = (impl ToString, impl ToString)>,
    ) -> Self {
        self.variables.extend(
            variables.into_iter().map(|(name, value)| (name.to_string(), value.to_string())),
        );
        self
    }

    /// Gives it the `PATH` that these scripts of `scripts/` set up, after installing what they need.
    pub fn with_components(self, scripts: &[&str]) -> Self {
        let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../scripts");
        let scripts = scripts.iter().map(|script| folder.join(script));
        let mut command = Command::new("env");
        let output =
            command.args(scripts).args(["printenv", "PATH"]).output().expect("`env` starts");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        self.with([("PATH", String::from_utf8_lossy(&output.stdout).trim())])
    }

    /// The path of a file in the program's folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file into the program's folder.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.file(name);
        path.parent().map(std::fs::create_dir_all).transpose().expect("the folder is made");
        std::fs::write(path, contents).expect("the file is written");
    }

    /// The command, for a test that must start or kill it by itself.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.path);
        command.args(arguments).current_dir(&self.folder).env_clear();
        for home in ["HOME", "USERPROFILE"] {
            command.env(home, self.folder.path());
        }
        command.env("APPDATA", self.file(".config")).env("LOCALAPPDATA", self.file(".local"));
        // Without these, Windows has no sockets and no temporary folder.
        let inherited = |name| Some((name, std::env::var_os(name)?));
        command
            .envs(["SYSTEMROOT", "TEMP"].into_iter().filter_map(inherited))
            .envs(&self.variables);
        command
    }

    /// Runs it, and asserts that it succeeds.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Printed {
        self.expect_status(arguments, 0)
    }

    /// Runs it, and asserts that it fails with status 1 and these words on standard error.
    #[track_caller]
    pub fn fail(&self, arguments: &[&str], words: &str) -> Printed {
        let printed = self.expect_status(arguments, 1);
        assert!(
            printed.stderr.contains(words),
            "{arguments:?} should say {words:?}:\n{}",
            printed.stderr
        );
        printed
    }

    /// Runs it with `--json`, and gives its only line.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[arguments, &["--json"]].concat()).line()
    }

    #[track_caller]
    fn expect_status(&self, arguments: &[&str], status: i32) -> Printed {
        let output = self.command(arguments).output().expect("the program starts");
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        let printed = Printed { stdout: text(output.stdout), stderr: text(output.stderr) };
        assert_eq!(
            output.status.code(),
            Some(status),
            "{arguments:?}\n{}\n{}",
            printed.stdout,
            printed.stderr
        );
        printed
    }
}

impl Printed {
    /// Standard output as lines of JSON.
    #[track_caller]
    pub fn lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).expect("each line is JSON"))
            .collect()
    }

    /// The only line of JSON.
    #[track_caller]
    pub fn line(&self) -> Value {
        let mut lines = self.lines();
        assert_eq!(lines.len(), 1, "{}", self.stdout);
        lines.remove(0)
    }
}

/// A text field of a line of JSON, such as its `thread` or `ask`.
#[track_caller]
pub fn field<'a>(line: &'a Value, name: &str) -> &'a str {
    line[name].as_str().unwrap_or_else(|| panic!("no text field {name:?} in {line}"))
}

/// Replaces what differs from run to run: ids, digests, times and the user's name.
pub fn masked(text: &str) -> String {
    let masks = [
        (r"\b[0-9a-f]{64}\b", "<digest>"),
        (r"\b[0-9a-f]{32}\b", "<key>"),
        (r"\b[0-9a-f]{16}\b", "<id>"),
        (r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?Z?)?", "<time>"),
        (r"\S+ \(not authenticated\)", "<user> (not authenticated)"),
    ];
    // On Windows a user's name may have spaces.
    let user = whoami::username().expect("the user has a name");
    let text = text.replace(&format!("{user} (not authenticated)"), "user (not authenticated)");
    masks.iter().fold(text, |text, (pattern, mask)| {
        Regex::new(pattern).expect("a valid pattern").replace_all(&text, *mask).into_owned()
    })
}
