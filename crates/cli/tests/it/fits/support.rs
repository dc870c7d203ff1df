use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use pk_testing::{Program, field};
use serde_json::{Value, json};

use super::STUDY;
use crate::pk_agent;

/// A line of shell that leaves what `save_fit` would.
pub const CONVERGES: &str = r#"echo '{"converged": true, "ofv": 12.5, "bic": 30}' > m.fit.json"#;

/// The command, with `study.csv` and an `Rscript` that hands scripts to the shell.
pub fn with_shell_for_r() -> Program {
    let pk = pk_agent();
    pk.write("study.csv", STUDY);
    let home = pk.file("R").display().to_string();
    let rscript = format!(
        r#"export PATH=/usr/bin:/bin; [ "$1" = --vanilla ] && exec /bin/sh "$2"; printf '4.5\n5.0\n{home}\n'"#
    );
    let rscript = write_program(&pk, "R/bin/Rscript", &rscript);
    pk.with([("PK_AGENT_RSCRIPT", rscript.display())])
}

pub fn write_program(pk: &Program, name: &str, shell: &str) -> PathBuf {
    pk.write(name, format!("#!/bin/sh\n{shell}\n"));
    fs::set_permissions(pk.file(name), fs::Permissions::from_mode(0o755)).unwrap();
    pk.file(name)
}

/// The answer that replaces the planned script.
pub fn edit(script: &str) -> String {
    json!({ "decision": "edit", "script": script, "reason": "A test" }).to_string()
}

/// Runs one script in place of the built-in planner's, and gives its thread, done or failed.
pub fn run_script(pk: &Program, script: &str) -> Value {
    let waiting = pk.json(&["fit", "study.csv"]);
    pk.command(&["answer", field(&waiting, "ask"), &edit(script)]).output().unwrap();
    pk.json(&["show", field(&waiting, "thread")])
}

/// Waits until the first job of a thread has left a file, and gives its path.
pub fn wait_for_file(thread: &Value, name: &str) -> PathBuf {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        let folders = walkdir::WalkDir::new(field(thread, "folder")).into_iter().flatten();
        if let Some(found) = folders.into_iter().find(|entry| entry.file_name() == name) {
            return found.into_path();
        }
        assert!(Instant::now() < deadline, "{name} never came");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Starts a script, and interrupts the command as Ctrl-C does once the script has made `began`.
pub fn start_and_leave(pk: &Program, script: &str) -> (Value, PathBuf) {
    use std::os::unix::process::CommandExt;

    let waiting = pk.json(&["fit", "study.csv"]);
    let mut command = pk.command(&["answer", field(&waiting, "ask"), &edit(script)]);
    let mut answering =
        command.process_group(0).stderr(std::process::Stdio::null()).spawn().unwrap();
    let began = wait_for_file(&waiting, "began");
    let interrupt = format!("kill -INT -{}", answering.id());
    assert!(
        std::process::Command::new("/bin/sh").args(["-c", &interrupt]).status().unwrap().success()
    );
    assert_eq!(answering.wait().unwrap().code(), Some(130));
    (waiting, began)
}

/// Shows that a job goes on without the command, and is collected and not run again.
pub fn assert_a_job_outlives_the_command(pk: &Program) {
    let script = format!("echo once >> began; until [ -e go ]; do sleep 0.05; done; {CONVERGES}");
    let (waiting, began) = start_and_leave(pk, &script);
    fs::write(began.with_file_name("go"), "").unwrap();
    wait_for_file(&waiting, "ending.json");

    let done = pk.json(&["resume", field(&waiting, "thread")]);
    assert_eq!((field(&done, "status"), &done["fit"]["ofv"]), ("done", &12.5.into()));
    assert_eq!(fs::read_to_string(began).unwrap(), "once\n");
}
