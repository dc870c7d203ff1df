//! From a refusal to the commands that get past it.

use anyhow::anyhow;
use pk_pharmacometrics::Refusal;
use pk_schemas::Review;
use pk_terminal::quoted;

use crate::Source;
use pk_nodes::study::words::joined;

impl Source {
    /// Says what a reviewer must decide, and how to put those decisions on the record.
    pub fn advise(&self, refusal: &Refusal) -> anyhow::Error {
        let mut lines = vec![format!(
            "the model of thread {} needs a reviewer's decision first.",
            self.thread()
        )];
        lines.extend(refusal.0.iter().map(|obstacle| format!("\n{obstacle}")));
        lines.push(format!("\n{}", refusal.legend()));
        let choices = match refusal.0.iter().all(|obstacle| obstacle.choices.len() == 1) {
            true => set_flags(refusal.0.iter().flat_map(|obstacle| &obstacle.choices[0])),
            false => "CHOICES".to_owned(),
        };
        lines.extend(self.way_to_edit(&choices));
        anyhow!(lines.join("\n"))
    }

    fn way_to_edit(&self, choices: &str) -> Vec<String> {
        let program = &self.program;
        if let Some(asked) = self.log.open_questions().first() {
            return vec![
                "Then:".to_owned(),
                format!("  {program} edit {} {choices} --reason TEXT", asked.id),
            ];
        }
        let reopen = match self.study.decision {
            Some(_) => format!("fork {}", self.thread()),
            None => format!("extract --again {}", quoted(&self.study.paper.file)),
        };
        vec![
            "Then open a new review, which prints its THREAD and ASK. Answer it, and use that thread:".to_owned(),
            format!("  {program} {reopen}"),
            format!("  {program} edit ASK {}{choices} --reason TEXT", self.earlier_edit()),
        ]
    }

    /// A new review starts from the unedited draft, so the last edit must be made again.
    fn earlier_edit(&self) -> String {
        let Some(Review::Edit { choose, set, .. }) =
            self.study.decision.as_ref().map(|decision| &decision.review)
        else {
            return String::new();
        };
        let choose = choose.map(|number| format!("--choose {number} ")).unwrap_or_default();
        format!("{choose}{}{}", set_flags(set), if set.is_empty() { "" } else { " " })
    }
}

fn set_flags<'a>(settings: impl IntoIterator<Item = &'a String>) -> String {
    joined(settings.into_iter().map(|setting| format!("--set {}", quoted(setting))), " ")
}
