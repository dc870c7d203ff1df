//! Keeps a lesson's README true: its output, its diagram and the code that it quotes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use regex_lite::Regex;

use crate::masked;

/// The README of a lesson. In its `text` and `rust` blocks, `…` stands for what is left out.
pub struct Readme {
    folder: PathBuf,
    text: String,
}

impl Readme {
    /// Takes the lesson's folder: `env!("CARGO_MANIFEST_DIR")`.
    pub fn of(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        let text = fs::read_to_string(folder.join("README.md")).expect("the folder has a README");
        Self { folder, text }
    }

    /// Asserts that every `text` block was printed. A block may wrap lines, and write `<id>` and
    /// the like as [`masked`] does.
    #[track_caller]
    pub fn assert_output(&self, printed: &str) {
        let flat = |text: &str| masked(text).split_whitespace().collect::<Vec<_>>().join(" ");
        for piece in self.blocks("text").iter().flat_map(|block| block.split('…')) {
            assert!(
                flat(printed).contains(&flat(piece)),
                "the README shows\n{piece}\nbut the program printed\n{printed}"
            );
        }
    }

    /// Asserts that the diagram has just the edges of the graph's own, leaving out the insides of
    /// subgraphs.
    #[track_caller]
    pub fn assert_diagram(&self, mermaid: &str) {
        assert_eq!(edges(self.blocks("mermaid")[0]), edges(mermaid), "the README, then the graph");
    }

    /// Asserts that each line of the `rust` blocks, comments aside, is in a Rust file that the
    /// README links to.
    #[track_caller]
    pub fn assert_code(&self) {
        let squeezed = |code: &str| code.split_whitespace().collect::<String>();
        let read = |file: &str| fs::read_to_string(self.folder.join(file)).expect(file);
        let links = Regex::new(r"\]\(([^)]+\.rs)\)").expect("a valid pattern");
        let linked: String =
            links.captures_iter(&self.text).map(|link| squeezed(&read(&link[1]))).collect();
        for line in self.blocks("rust").iter().flat_map(|block| block.lines()) {
            let code = line.split_once("//").map_or(line, |(code, _comment)| code);
            assert!(
                code.split('…').all(|piece| linked.contains(&squeezed(piece))),
                "the README quotes\n{line}\nwhich is in none of the files that it links to"
            );
        }
    }

    #[track_caller]
    fn blocks(&self, language: &str) -> Vec<&str> {
        let fence = format!("```{language}");
        let starts = self.text.split(&fence).skip(1);
        let blocks: Vec<_> = starts.filter_map(|rest| rest.split("```").next()).collect();
        assert!(!blocks.is_empty(), "the README has no `{language}` block");
        blocks
    }
}

/// Each edge of a flowchart as `from arrow to`, with labels in the place of ids.
fn edges(mermaid: &str) -> BTreeSet<String> {
    let labelled = Regex::new(r#"(\w+) ?[\[(]+"?([\w-]+)[^\]]*[\])]+"#).expect("a valid pattern");
    let labels: BTreeMap<_, _> =
        labelled.captures_iter(mermaid).map(|node| node.extract().1.into()).collect();
    let label = |id| labels.get(id).copied().unwrap_or(id);

    let (mut edges, mut depth) = (BTreeSet::new(), 0);
    let ids_only = labelled.replace_all(mermaid, "$1");
    for line in ids_only.lines() {
        match line.split_whitespace().collect::<Vec<_>>().as_slice() {
            ["subgraph", ..] => depth += 1,
            ["end"] => depth -= 1,
            chain if depth == 0 => edges.extend(
                chain.windows(3).step_by(2).map(|e| [label(e[0]), e[1], label(e[2])].join(" ")),
            ),
            _ => {}
        }
    }
    edges
}

#[test]
fn a_short_diagram_and_a_generated_one_give_the_same_edges() {
    let short = "flowchart LR\n START --> fit[[fit, for each paper]] -.->|Done| END";
    let generated = "flowchart TD\n start([START])\n subgraph n0 [\"fit, for each item\"]\n \
        n0_start --> n0_done\n end\n done([END])\n start --> n0\n n0 -.->|Done| done";
    for mermaid in [short, generated] {
        assert_eq!(Vec::from_iter(edges(mermaid)), ["START --> fit", "fit -.->|Done| END"]);
    }
}
