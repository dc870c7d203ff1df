//! From a refusal to the commands that get past it.

use anyhow::anyhow;
use pk_pharmacometrics::Refusal;
use pk_runtime::Question;
use pk_runtime::log::{Asked, Event};
use pk_schemas::Review;
use pk_terminal::quoted;

use crate::Source;
use pk_nodes::study::DraftReview;
use pk_nodes::study::words::joined;

/// The words in capitals that do not explain themselves.
const BLANKS: [(&str, &str); 3] = [
    ("FORM ", "power, linear or exponential. For a category that is 0 or 1, REFERENCE is 0"),
    ("SCALE", "sd, variance or cv%"),
    ("FORMULA", "log_normal or approximate"),
];

impl Source {
    /// Says what a reviewer must decide, and how to put those decisions on the record.
    pub fn advise(&self, refusal: &Refusal) -> anyhow::Error {
        let mut lines = vec![format!(
            "the model of thread {} needs a reviewer's decision first.",
            self.thread()
        )];
        for obstacle in &refusal.0 {
            lines.push(format!("\n{}", obstacle.problem.replace('\n', " ")));
            let choices = obstacle.choices.iter().map(set_flags);
            lines.extend(choices.enumerate().map(|(index, choice)| {
                format!("  {} {choice}", if index == 0 { "  " } else { "or" })
            }));
        }
        lines.push(
            "\nLook in the paper, take one choice for each, and fill in any word in capitals."
                .to_owned(),
        );
        let is_used = |blank| {
            refusal
                .0
                .iter()
                .flat_map(|obstacle| obstacle.choices.concat())
                .any(|setting| setting.contains(blank))
        };
        lines.extend(
            BLANKS
                .into_iter()
                .filter(|(blank, _)| is_used(*blank))
                .map(|(blank, meaning)| format!("  {} is {meaning}.", blank.trim())),
        );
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
        let reopen = match (self.checkpoint_before_review(), &self.log.started().origin) {
            (Some(number), _) => format!("fork {} --at {number}", self.thread()),
            (None, Some(origin)) if self.study.decision.is_some() => {
                format!("fork {} --at CHECKPOINT_BEFORE_REVIEW", origin.thread)
            }
            (None, _) => format!("extract --again {}", quoted(&self.study.paper.file)),
        };
        vec![
            "Then open a new review, which prints its THREAD and ASK. Answer it, and use that thread:".to_owned(),
            format!("  {program} {reopen}"),
            format!("  {program} edit ASK {}{choices} --reason TEXT", self.earlier_edit()),
        ]
    }

    fn checkpoint_before_review(&self) -> Option<usize> {
        let is_review = |asked: &Asked| &*asked.kind == DraftReview::KIND;
        let review =
            self.log.records().iter().rposition(
                |record| matches!(&record.event, Event::Asked(asked) if is_review(asked)),
            )?;
        self.log.checkpoints().take_while(|&(end, _)| end <= review).count().checked_sub(1)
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
