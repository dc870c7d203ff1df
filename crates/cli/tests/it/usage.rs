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
fn every_shell_gets_completions_for_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "PowerShell", "elvish"] {
        let script = pk_agent().run(&["completions", shell]).stdout;
        assert!(["pk-agent", "send-back", "infusion"].iter().all(|word| script.contains(word)));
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
    let lacking = ["CL=rival 1", "ka=none", "simplify=maturation"];
    let sets = changes.into_iter().filter(|change| !lacking.contains(change));
    let ask = pk.json(&["extract", "paper.md"]);
    let mut command = vec!["edit", field(&ask, "ask"), "--reason", "As in the help"];
    command.extend(sets.flat_map(|change| ["--set", change]));
    command.extend(["--set", "Q=1 L/h", "--set", "Vp=3 L"]);
    assert_eq!(pk.json(&command)["status"], "done");
}
