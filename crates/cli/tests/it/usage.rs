//! Help, completions, and commands that are given the wrong thing.

use pk_testing::field;

use crate::pk_agent;

#[test]
fn a_mistyped_store_is_named_and_not_created() {
    let pk = pk_agent();
    for command in ["inbox", "threads", "library"] {
        let printed = pk.run(&[command, "--store", "typo/threads.db"]);
        assert!(printed.stderr.contains("There is no store at"), "{}", printed.stderr);
    }
    pk.fail(&["show", "ab", "--store", "typo/threads.db"], "There is no store at");
    pk.fail(&["approve", "ab", "--store", "typo/threads.db"], "There is no store at");
    assert!(!pk.file("typo").exists());
}

#[test]
fn an_id_of_the_wrong_kind_leads_to_the_right_one() {
    let pk = pk_agent();
    let draft = pk.json(&["extract", "paper.md"]);
    let (thread, ask) = (field(&draft, "thread"), field(&draft, "ask"));
    pk.fail(&["show", ask], &format!("its thread is {thread}"));
    pk.fail(&["approve", thread], "inbox`");
    pk.fail(&["history", "xyz"], "threads` lists them");
}

#[test]
fn a_suggested_command_keeps_a_store_with_spaces_and_accents_in_one_word() {
    let pk = pk_agent();
    pk.write("Études 2/modèle é.md", crate::SAMPLE);
    let printed = pk.run(&["extract", "Études 2", "--store", "Études 2/données.db"]);
    assert!(printed.stdout.contains("0.35 L/h"));
    assert!(printed.stderr.contains(r#"--store "Études 2/données.db" approve"#), "{printed:?}");
}

#[test]
fn a_suggested_command_keeps_a_paper_away_from_the_configured_model() {
    let printed = pk_agent().run(&["extract", "paper.md", "--model", "none"]);
    assert!(printed.stderr.contains("--model none approve"), "{printed:?}");
}

#[test]
fn wildcards_work_as_on_windows() {
    let pk = pk_agent();
    for name in ["[2024] papers/a.md", "[2024] papers/B.MD", "paper1.md"] {
        pk.write(name, crate::SAMPLE);
    }
    assert_eq!(pk.run(&["estimates", "--json", "[2024] papers/*.md"]).lines().len(), 2);
    pk.fail(&["estimates", "paper[1].md"], "cannot read paper[1].md");
    pk.fail(&["extract", "*.pdf"], "no file matches *.pdf");
    pk.fail(&["extract", "https://doi.org/10.1000/1"], "Save the paper as a file");
}

#[test]
fn an_export_replaces_neither_the_store_nor_the_paper_and_names_no_folder() {
    let pk = pk_agent();
    pk.write("Client X/paper.md", crate::SAMPLE);
    let done = pk.json(&["approve", field(&pk.json(&["extract", "Client X"]), "ask")]);
    let export = ["export", field(&done, "thread"), "--to"];
    for (out, why) in
        [("threads.db", "a database"), ("paper.md", "the paper itself"), ("a.xlsx", "a workbook")]
    {
        pk.fail(&[&export[..], &["csv", "--out", out]].concat(), why);
    }
    for format in ["nonmem", "nlmixr2", "csv", "json", "html"] {
        let text = pk.run(&[&export[..], &[format]].concat()).stdout;
        assert!(text.contains("paper.md") && !text.contains("Client"), "{text}");
    }
    pk.run(&["graph", "extract", "--out", "graph.SVG"]);
    assert!(std::fs::read_to_string(pk.file("graph.SVG")).unwrap().starts_with("<svg"));
}

#[test]
fn every_shell_gets_completions_for_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "PowerShell", "elvish"] {
        let script = pk_agent().run(&["completions", shell]).stdout;
        assert!(["pk-agent", "send-back", "infusion"].iter().all(|word| script.contains(word)));
    }
    let bash = pk_agent().run(&["completions", "bash"]).stdout;
    let states: Vec<_> =
        bash.lines().filter_map(|line| line.trim().strip_prefix("cmd=\"pk")).collect();
    assert!(states.len() > 20 && bash.contains("nlmixr2 nonmem csv"));
    for state in states {
        assert!(bash.contains(&format!(" pk{})", state.trim_end_matches('"'))), "{state}");
    }
}

#[test]
fn each_change_in_the_help_of_edit_is_understood() {
    let pk = pk_agent();
    let help = pk.run(&["edit", "--help"]).stdout;
    let changes: Vec<_> = (help.lines().filter_map(|line| line.strip_prefix("  --set ")))
        .map(|rest| rest.split("   ").next().unwrap().trim_matches('"'))
        .collect();
    assert_eq!(changes.len(), 9, "{help}");
    // The sample has no rival, no absorption and no maturation.
    let lacking = ["CL=rival 1", "ka=misread", "simplify=maturation"];
    let sets = changes.into_iter().filter(|change| !lacking.contains(change));
    let ask = pk.json(&["extract", "paper.md"]);
    let mut command = vec!["edit", field(&ask, "ask"), "--reason", "As in the help"];
    command.extend(sets.flat_map(|change| ["--set", change]));
    command.extend(["--set", "Q=1 L/h", "--set", "Vp=3 L"]);
    assert_eq!(pk.json(&command)["status"], "done");
}
