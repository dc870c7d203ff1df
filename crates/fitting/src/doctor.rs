//! What `pk-agent doctor` says about fitting.

use pk_config::Fitting;
use pk_llm_provider::{Diagnosis, Health};

use crate::engine::{Engine, R};
use crate::job::Sandbox;

/// Looks for R, nlmixr2, NONMEM and the sandbox. Only fitting needs them, so one that was never
/// set up is a note and not a fault.
pub fn diagnose(settings: &Fitting) -> Vec<Diagnosis> {
    vec![nlmixr2(settings), nonmem(settings), sandbox()]
}

fn nlmixr2(settings: &Fitting) -> Diagnosis {
    match R::find(settings) {
        Ok(R { version, nlmixr2: Some(nlmixr2), home, .. }) => finding(
            "nlmixr2",
            Health::Good,
            format!("{nlmixr2}, on R {version} in {}", home.display()),
        ),
        Ok(r) => Diagnosis {
            remedy: Some(r.install_command()),
            ..finding(
                "nlmixr2",
                Health::Warning,
                format!("R {} does not have it, and `fit` needs it", r.version),
            )
        },
        Err(error) if settings.rscript.is_some() => {
            finding("nlmixr2", Health::Broken, format!("{error:#}"))
        }
        Err(error) => {
            finding("nlmixr2", Health::Warning, format!("only `fit` needs it. {error:#}"))
        }
    }
}

fn nonmem(settings: &Fitting) -> Diagnosis {
    match Engine::Nonmem.launch(settings) {
        Ok(launch) => finding(
            "NONMEM",
            Health::Good,
            format!("found, but not tried: {}", launch.command.join(" ")),
        ),
        Err(error) if settings.nonmem.is_some() => {
            finding("NONMEM", Health::Broken, format!("{error:#}"))
        }
        Err(_) => finding(
            "NONMEM",
            Health::Good,
            "not set up; only `fit --engine nonmem` needs it".into(),
        ),
    }
}

fn sandbox() -> Diagnosis {
    match Sandbox::find() {
        Sandbox::Bubblewrap { program } => {
            finding("sandbox", Health::Good, program.display().to_string())
        }
        Sandbox::None { why } => Diagnosis {
            remedy: cfg!(target_os = "linux").then(|| {
                "install bubblewrap 0.8 or later, and allow it user namespaces".to_owned()
            }),
            ..finding(
                "sandbox",
                Health::Warning,
                format!("{why}, so every script needs your approval"),
            )
        },
    }
}

fn finding(subject: &str, health: Health, finding: String) -> Diagnosis {
    Diagnosis { subject: subject.to_owned(), health, finding, remedy: None }
}
